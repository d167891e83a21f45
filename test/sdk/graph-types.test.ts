import { readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import ts from 'typescript'
import { expect, test } from 'vitest'

const [graphs, slips] = ['graphs.ts', 'slips.ts'].map((name) => resolve('test/sdk/types', name))

test('each slip is a short error at its own line, and sound graphs have none', { timeout: 120_000 }, () => {
  const { compilerOptions } = JSON.parse(readFileSync('tsconfig.json', 'utf8'))
  const program = ts.createProgram([graphs, slips], ts.convertCompilerOptionsFromJson(compilerOptions, '.').options)
  // Only these two files are checked, which takes a fraction of the time of the whole program.
  const errorsIn = (file) =>
    program.getSemanticDiagnostics(program.getSourceFile(file)).map((error) => ({
      line: error.file.getLineAndCharacterOfPosition(error.start).line + 1,
      text: ts.flattenDiagnosticMessageText(error.messageText, '\n'),
    }))

  expect(errorsIn(graphs)).toEqual([])
  const errors = errorsIn(slips)
  const lines = readFileSync(slips, 'utf8').split('\n')
  const marked = lines.flatMap((text, index) => (text.endsWith('// slip') ? [index + 1] : []))
  expect(marked.length).toBeGreaterThanOrEqual(15)
  expect([...new Set(errors.map(({ line }) => line))]).toEqual(marked)
  // Where a field takes a list or a function, tsc goes through each level of what the function returns.
  expect(errors.filter(({ text }) => text.length > 1500)).toEqual([])
  expect(errors.filter(({ text }) => text.length > 400).length).toBeLessThan(errors.length / 5)
})
