import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { defineConfig, defineTool, z } from 'belay'

const refusal = (message: string): Error => Object.assign(new Error(message), { retryable: false })

function decode(bytes: Uint8Array): string {
  const text = new TextDecoder().decode(bytes)
  if (text.startsWith('%PDF') || /[\0\uFFFD]/.test(text)) {
    throw refusal('The contract is not plain text in UTF-8. Save it as that, and upload it again.')
  }
  return text
}

const splitContract = defineTool({
  name: 'split_contract',
  description: "Splits the workspace's contract.txt at each line that starts with a clause number, such as 3. or 3.1",
  input: z.object({}),
  risk: 'read',
  async run(_args, { workspace }) {
    if (workspace === undefined) throw refusal('This graph has no workspace.')
    // What stands before the first number is a part too, so no text goes unread.
    const parts = decode(await readFile(join(workspace, 'contract.txt')))
      .split(/^(?=[ \t]*\d+\.[\d.]*\s)/m)
      .map((part) => part.replace(/\s+/g, ' ').trim())
      .filter((part) => part !== '')
    if (parts.length === 0) throw refusal('The contract is empty.')
    return parts
  },
})

// The model `default` comes from BELAY_MODEL, with OPENAI_API_KEY or OPENAI_BASE_URL.
export default defineConfig({ tools: [splitContract], graphs: './graphs' })
