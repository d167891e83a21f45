import { defineConfig, defineTool, z } from 'belay'

const refusal = (message: string): Error => Object.assign(new Error(message), { retryable: false })

const splitContract = defineTool({
  name: 'split_contract',
  description: 'Splits a contract at each line that starts with a clause number, such as 3. or 3.1',
  input: z.object({ id: z.string() }),
  risk: 'read',
  async run({ id }, { files }) {
    // What stands before the first number is a part too, so no text goes unread.
    const parts = (await files.text(id))
      .split(/^(?=[ \t]*\d+\.[\d.]*\s)/m)
      .map((part) => part.replace(/\s+/g, ' ').trim())
      .filter((part) => part !== '')
    if (parts.length === 0) throw refusal('The contract is empty.')
    return parts
  },
})

// The model `default` comes from BELAY_MODEL, with OPENAI_API_KEY or OPENAI_BASE_URL.
export default defineConfig({ tools: [splitContract], graphs: './graphs' })
