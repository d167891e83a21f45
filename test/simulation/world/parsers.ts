// Stands in for the processes that read documents, which no simulated run has.

export class Parsers {}
