import { createHash } from 'node:crypto'
import { mkdir, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { defineConfig, defineTool, z } from 'belay'

const countWords = defineTool({
  name: 'count_words',
  description: 'Counts the words in a text.',
  input: z.object({ text: z.string() }),
  // A `read` tool changes nothing, so it runs, and is retried, without asking anyone.
  risk: 'read',
  run: ({ text }) => ({ words: text.split(/\s+/).filter(Boolean).length }),
})

const publish = defineTool({
  name: 'publish',
  description: 'Publishes an announcement. This one only writes it to the folder `published`.',
  input: z.object({ text: z.string().min(1) }),
  // A person sees the exact arguments before an `irreversible` tool runs.
  risk: 'irreversible',
  // The file is named after the call's key, so a retry writes the same file again instead of a second one.
  idempotent: true,
  async run({ text }, { idempotencyKey }) {
    const file = join('published', `${createHash('sha256').update(idempotencyKey).digest('hex').slice(0, 12)}.txt`)
    await mkdir('published', { recursive: true })
    await writeFile(file, `${text}\n`)
    return { file }
  },
})

// Agents use the model `default`: set BELAY_MODEL, with OPENAI_API_KEY, ANTHROPIC_API_KEY, GEMINI_API_KEY or
// OPENAI_BASE_URL. Or name it here, as in
//   models: { default: { baseUrl: 'http://localhost:11434/v1', model: 'qwen3' } },
export default defineConfig({ tools: [countWords, publish], graphs: './graphs' })
