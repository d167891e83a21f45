import { setTimeout as delay } from 'node:timers/promises'
import { isDeepStrictEqual } from 'node:util'
import pg from 'pg'
import { reset, resetPoints } from '../support/histories.js'
import { seeded } from '../support/seeded.js'
import { startCluster } from './cluster.js'
import { customerOf } from './customer.js'
import { EFFECTS_PER_RUN, GRAPH, startWorld } from './world.js'

/** Makes the journal forget the claims of effects, to show that the ledger would notice. */
async function breakJournal(databaseUrl) {
  const client = new pg.Client(databaseUrl)
  await client.connect()
  await client.query(`
    create function forget() returns trigger language plpgsql as $$ begin new.state = 'released'; return new; end $$;
    create trigger forget before insert or update on journal for each row when (new.state = 'claimed' and new.effect is not null) execute function forget()`)
  await client.end()
}

function judge(ledger, jobs) {
  const count = (holds) => jobs.filter(holds).length
  const distinct = new Set(ledger.map(({ tool, args }) => `${args.job} ${tool} ${args.to}`))
  const isKept = (approvals, { id, decision }) =>
    approvals?.find((each) => each.id === id)?.decisions.at(-1)?.decision === decision
  return {
    repeatedEffects: ledger.length - distinct.size,
    effectsWithoutApproval: ledger.filter(({ approved }) => !approved).length,
    missingEffects: jobs.length * EFFECTS_PER_RUN - distinct.size,
    lostRuns: count(({ after }) => after.run.code === 'not_found'),
    lostDecisions: jobs.flatMap(({ decisions, after }) =>
      decisions.filter((decision) => !isKept(after.approvals, decision)),
    ).length,
    askedTwice: count(({ after }) => after.approvals?.filter(({ kind }) => kind === 'tool').length > EFFECTS_PER_RUN),
    stuckRuns: count(({ after }) => !after.run.endedAt),
    wrongResults: count(
      ({ job, after }) => after.run.endedAt && after.run.output !== (job % 2 === 0 ? 'second draft' : 'first draft'),
    ),
    streamsWithGaps: count(
      ({ events, after }) =>
        after.events.some(({ seq }, index) => seq !== index + 1) ||
        !isDeepStrictEqual(events, after.events.slice(0, events.length)),
    ),
    refusedRequests: jobs.flatMap(({ errors }) => errors).length,
  }
}

/** Drives at least `runs` runs, and goes on until every kind of fault has struck while runs were under way. */
export async function runChaos({ runs, seed, atOnce = 30, brokenJournal = false, report = () => {} }) {
  // The seed fixes the order of the faults and their victims. Timing does the rest, so no two rounds are alike.
  const [random, noise] = [seeded(seed), seeded(seed + 1)]
  const world = await startWorld(noise)
  const cluster = await startCluster(world)
  let clean = false
  try {
    const customer = customerOf(cluster, world, noise)
    await customer.ask('PUT', '/v1/graphs/chaos', GRAPH)
    if (brokenJournal) await breakJournal(cluster.databaseUrl)

    const [accepted, jobs, struck] = [[], [], { 'reset a run': 0 }]
    const kinds = Object.keys(cluster.faults)
    let submitted = 0
    const wanted = () => submitted < runs || kinds.some((kind) => !struck[kind])
    const keepSubmitting = async () => {
      while (wanted()) jobs.push(await customer.follow(submitted++, (id) => accepted.push(id)))
    }
    const keepStriking = async () => {
      for (let deck = []; wanted(); ) {
        await delay(1500 + random() * 3000)
        if (deck.length === 0) deck = [...kinds]
        const [kind] = deck.splice(Math.floor(random() * deck.length), 1)
        report(`${jobs.length} runs ended: ${kind}`)
        await cluster.faults[kind](Math.floor(random() * 2))
        struck[kind] = (struck[kind] ?? 0) + 1
      }
    }
    const keepResetting = async () => {
      for (; wanted(); await delay(700)) {
        const id = accepted.at(-1 - Math.floor(noise() * Math.min(accepted.length, 1.5 * atOnce)))
        // It fails while Temporal is down, and for a run that has no history yet.
        const attempt = async () => {
          const points = await resetPoints(cluster.temporal, id)
          await reset(cluster.temporal, id, points[Math.floor(noise() * points.length)])
          struck['reset a run']++
        }
        if (id !== undefined) await cluster.temporal.withDeadline(Date.now() + 3000, attempt).catch(() => {})
      }
    }
    await Promise.all([keepStriking(), keepResetting(), ...Array.from({ length: atOnce }, keepSubmitting)])

    for (const job of jobs) job.after = await customer.lookBack(job)
    const violations = judge(world.ledger, jobs)
    clean = Object.values(violations).every((count) => count === 0)
    const questions = jobs.flatMap(({ after }) => after.approvals ?? []).filter(({ kind }) => kind === 'outcome').length
    const odd = jobs.filter(({ after, errors }) => after.run.status !== 'succeeded' || errors.length > 0)
    for (const { after, errors } of odd)
      report(JSON.stringify({ ...after.run, nodes: undefined, errors, last: after.events.slice(-4) }))
    return { clean, runs: jobs.length, effects: world.ledger.length, outcomeQuestions: questions, struck, violations }
  } finally {
    await Promise.all([cluster.stop({ keepHome: !clean }), world.close()])
    if (!clean) report(`The logs and data are in ${cluster.home}`)
  }
}
