/** The call asked for something that is not allowed. The message is for the model: it says why, and what is allowed instead. */
export class Refusal extends Error {
  override readonly name = 'Refusal'
  readonly retryable = false
}
