// Everything that the CLI prints passes through here, since much of it was written by models, tools and strangers.

import { styleText } from 'node:util'
import type { Environment } from '../config/settings.js'

export type Tone = 'green' | 'red' | 'yellow' | 'dim' | 'bold'
type Output = NodeJS.WritableStream & { isTTY?: boolean }
export type Streams = { stdin: NodeJS.ReadableStream & { isTTY?: boolean }; stdout: Output; stderr: Output }

/** Controls, which a terminal would obey, and the invisible characters that reorder or hide text. */
const UNSAFE = /(?![\n\t])[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}\u200B\u2060\uFEFF\u{E0000}-\u{E007F}]/gu

/** Spells them as JSON does, so that nothing is hidden from the reader and JSON stays JSON. */
export function printable(text: string): string {
  const spell = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`
  return text.replace(UNSAFE, (character) => character.split('').map(spell).join(''))
}

/** Results go to stdout, and everything else to stderr. */
export class Terminal {
  constructor(
    readonly streams: Streams,
    private readonly env: Environment,
    readonly json: boolean,
  ) {}

  get isInteractive(): boolean {
    return !this.json && this.streams.stdin.isTTY === true && this.streams.stderr.isTTY === true
  }

  /** A command's result: `value` under `--json`, else `text`. */
  result(value: unknown, text: string, tone?: Tone): void {
    if (this.json) this.write(this.streams.stdout, JSON.stringify(value))
    else if (text !== '') this.write(this.streams.stdout, text, tone)
  }

  /** A result that a file or a pipe has to get byte for byte. */
  exactly(text: string): void {
    const { stdout } = this.streams
    if (stdout.isTTY) this.write(stdout, text)
    else stdout.write(text)
  }

  /** For a person, so it is left out under `--json`. */
  note(text: string, tone?: Tone): void {
    if (!this.json) this.write(this.streams.stderr, text, tone)
  }

  error(value: unknown, text: string): void {
    if (this.json) this.write(this.streams.stderr, JSON.stringify(value))
    else this.write(this.streams.stderr, text, 'red')
  }

  private write(stream: Output, text: string, tone?: Tone): void {
    const coloured = tone !== undefined && stream.isTTY && !this.env.NO_COLOR && this.env.TERM !== 'dumb'
    stream.write(`${coloured ? styleText(tone, printable(text)) : printable(text)}\n`)
  }
}
