/** Does the work that the benchmark asks for, in this process, and replies with its figure. */
export function serve(works) {
  process.on('message', async ({ work, options }) => process.send(await works[work](options)))
  process.on('disconnect', () => process.exit())
  process.send('ready')
}
