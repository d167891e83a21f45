import { defineConfig, defineTool, z } from 'belay'
import { createTransport } from 'nodemailer'

const { SHOP_URL, SMTP_URL, MAIL_FROM } = process.env
if (!SHOP_URL || !SMTP_URL) throw new Error('Set SHOP_URL and SMTP_URL, as the README beside this file shows.')

type SmtpError = Error & { code?: string; syscall?: string; responseCode?: number }

/** Tells Belay whether the message can have arrived, which decides between a retry, a failure and asking a person. */
function classified(error: SmtpError): SmtpError {
  if (error.responseCode !== undefined) return Object.assign(error, { retryable: error.responseCode < 500 })
  if (error.syscall === 'connect' || error.code === 'EDNS') return Object.assign(error, { retryable: true })
  return Object.assign(error, { outcomeUnknown: true })
}

// Not `idempotent`: a mail server delivers a message as often as it is sent.
const sendEmail = defineTool({
  name: 'send_email',
  description: 'Sends a plain-text e-mail.',
  input: z.object({ to: z.email(), subject: z.string().regex(/^[^\r\n]+$/), body: z.string() }),
  risk: 'irreversible',
  async run({ to, subject, body }) {
    const { messageId } = await createTransport(SMTP_URL)
      .sendMail({ from: MAIL_FROM || 'reports@example.com', to, subject, text: body })
      .catch((error: SmtpError) => Promise.reject(classified(error)))
    return { messageId }
  },
})

function numbersIn(text: string): number[] {
  return (text.match(/\d+(,\d{3}(?!\d))*(\.\d+)?/g) ?? []).map((written) => Number(written.replaceAll(',', '')))
}

const unsupportedNumbers = defineTool({
  name: 'unsupported_numbers',
  description: 'Lists the numbers in a text that are not in its source.',
  input: z.object({ text: z.string(), source: z.string() }),
  risk: 'read',
  run({ text, source }) {
    const known = new Set(numbersIn(source))
    return numbersIn(text).filter((number) => !known.has(number))
  },
})

// The model `default` comes from BELAY_MODEL, with OPENAI_API_KEY or OPENAI_BASE_URL.
export default defineConfig({
  tools: [sendEmail, unsupportedNumbers],
  sql: { shop: { url: SHOP_URL, description: 'orders(id, placed_on, region, total_usd, refunded)' } },
  graphs: './graphs',
})
