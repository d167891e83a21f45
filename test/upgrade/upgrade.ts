// Leaves each case's runs on the old release, replaces its processes with this checkout's, and finishes the runs.

import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { driverOf } from './driver.js'
import { OLD_COMMIT, THIS_CHECKOUT } from './old-release.js'
import { changesIn, readStored } from './stored.js'

/** Gives `{ name, problems }` for each case. What the API showed of its runs is written to `home`. */
export async function runUpgrade({ cases, stack, world, home, oldCheckout, report }) {
  const trials = cases.map((each) => ({ ...each, belay: driverOf(each, stack, world), problems: [] }))

  /** One case that goes wrong does not stop the others. */
  const inEach = (chosen, when, step) =>
    Promise.all(chosen.map((trial) => step(trial).catch((error) => trial.problems.push(`${when}: ${error.message}`))))

  async function read({ name, belay }, moment) {
    const runs = await Promise.all(belay.runIds.map((id) => readStored(belay.api, id)))
    writeFileSync(join(home, `${name}.${moment}.json`), JSON.stringify(runs, null, 2))
    return runs
  }

  async function leave(trial) {
    trial.left = await trial.leave(trial.belay)
  }

  async function compare(trial, moment, options) {
    const now = await read(trial, moment)
    const changes = trial.stored.flatMap((before, index) =>
      changesIn(before, now[index], options).map((change) => `Changed in run ${before.run.id} (${moment}): ${change}`),
    )
    trial.problems.push(...changes)
  }

  report(`Leaving runs on ${OLD_COMMIT}.`)
  const [oldWorker, oldApi] = await Promise.all(['worker', 'api'].map((part) => stack.start('old', oldCheckout, part)))
  for (const last of [false, true]) {
    const chosen = trials.filter((trial) => Boolean(trial.last) === last)
    await inEach(chosen, 'On the old release', leave)
  }

  report('Stopping it.')
  world.shutdown.open()
  await oldWorker.stop()
  // Runs are read while there is no worker, on both sides of the upgrade, so that they stand still.
  const left = trials.filter(({ problems }) => problems.length === 0)
  await inEach(left, 'On the old release', async (trial) => {
    trial.stored = await read(trial, 'before')
  })
  await oldApi.stop()
  await inEach(left, 'Between the releases', async (trial) => trial.between?.(trial.belay, trial.left))

  report('Finishing them on this checkout.')
  world.release = 'new'
  const api = await stack.start('new', THIS_CHECKOUT, 'api')
  await inEach(left, 'After the migration', (trial) => compare(trial, 'migrated', { hasMoved: false }))
  const worker = await stack.start('new', THIS_CHECKOUT, 'worker')
  await inEach(left, 'On this checkout', async (trial) => {
    await trial.finish(trial.belay, trial.left)
    for (const id of trial.belay.runIds) await trial.belay.workflowCloses(id)
    trial.finished = true
  })
  for (const [part, running] of Object.entries({ api, worker }))
    if (running.hasExited()) throw new Error(`The new ${part} exited. See ${join(home, `new-${part}.log`)}`)

  await inEach(left, 'At the end', async (trial) => {
    const { tooOften, tooSeldom } = await trial.belay.miscounts()
    trial.problems.push(...tooOften, ...(trial.finished ? tooSeldom : []))
    await compare(trial, 'after', { hasMoved: true })
  })
  return trials.map(({ name, problems }) => ({ name, problems }))
}
