import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'
import pg from 'pg'
import { reset, resetPoints } from '../support/histories.js'
import { seeded } from '../support/seeded.js'
import { entriesOf, imbalanceOf, imbalancesOf, summaryOf } from './balance.js'
import { bookerOf } from './booker.js'
import { BOOKING_GRAPHS, bookingPlanOf } from './booking.js'
import { startCluster } from './cluster.js'
import { customerOf } from './customer.js'
import { deployerOf } from './deploy.js'
import { GRAPHS, planOf } from './job.js'
import { violationsOf } from './violations.js'
import { startWorld } from './world.js'

/** Makes the journal forget the claims of effects, to show that the ledger would notice. */
async function breakJournal(databaseUrl) {
  const client = new pg.Client(databaseUrl)
  await client.connect()
  await client.query(`
    create function forget() returns trigger language plpgsql as $$ begin new.state = 'released'; return new; end $$;
    create trigger forget before insert or update on journal for each row when (new.state = 'claimed' and new.effect is not null) execute function forget()`)
  await client.end()
}

/** A job's effects come late, so a worker that was killed at any moment would seldom be in the middle of one. */
async function effectsInFlight(world, count) {
  for (const giveUpAt = Date.now() + 30_000; world.effectsInFlight() < count && Date.now() < giveUpAt; ) await delay(20)
}

/** Drives at least `runs` runs with their forks, and `bookings` that undo. It goes on until every kind of fault has struck. */
export async function runChaos({
  runs,
  bookings = Math.ceil(runs / 2),
  seed,
  atOnce = 30,
  brokenJournal = false,
  report = () => {},
}) {
  // The seed fixes the order of the faults and their victims. Timing does the rest, so no two rounds are alike.
  const [random, noise] = [seeded(seed), seeded(seed + 1)]
  const world = await startWorld(noise)
  const cluster = await startCluster(world)
  const bookingsAtOnce = Math.max(4, Math.ceil(atOnce / 2))
  let clean = false
  try {
    const customer = customerOf(cluster, world, noise)
    const booker = bookerOf(cluster, customer, world.supplier)
    for (const graph of [...GRAPHS, ...BOOKING_GRAPHS]) await customer.ask('PUT', `/v1/graphs/${graph.name}`, graph)
    if (brokenJournal) await breakJournal(cluster.databaseUrl)

    const [accepted, jobs, booked, struck] = [[], [], [], { 'reset a run': 0 }]
    const deployer = deployerOf(cluster, world, customer)
    const faults = { ...cluster.faults, 'deploy new workers': deployer.deploy }
    const kinds = Object.keys(faults)
    let [submitted, bookingsSubmitted] = [0, 0]
    const jobsWanted = () => submitted < runs || kinds.some((kind) => !struck[kind])
    const wanted = () => jobsWanted() || bookingsSubmitted < bookings
    const keepSubmitting = async () => {
      while (jobsWanted()) jobs.push(await customer.follow(planOf(submitted++, seed), (id) => accepted.push(id)))
    }
    const keepBooking = async () => {
      while (bookingsSubmitted < bookings)
        booked.push(await booker.follow(bookingPlanOf(bookingsSubmitted++, seed), (id) => accepted.push(id)))
    }
    const keepStriking = async () => {
      for (let deck = []; wanted(); ) {
        await delay(1500 + random() * 3000)
        if (deck.length === 0) deck = [...kinds]
        const [kind] = deck.splice(Math.floor(random() * deck.length), 1)
        if (kind === 'kill a worker' && jobsWanted()) await effectsInFlight(world, Math.ceil(atOnce / 6))
        report(`${jobs.length + booked.length} runs ended: ${kind}`)
        await faults[kind](Math.floor(random() * 2))
        struck[kind] = (struck[kind] ?? 0) + 1
      }
    }
    const keepResetting = async () => {
      for (; wanted(); await delay(700)) {
        const id = accepted.at(-1 - Math.floor(noise() * Math.min(accepted.length, 1.5 * (atOnce + bookingsAtOnce))))
        // It fails while Temporal is down, and for a run that has no history yet.
        const attempt = async () => {
          const points = await resetPoints(cluster.temporal, id)
          await reset(cluster.temporal, id, points[Math.floor(noise() * points.length)])
          struck['reset a run']++
        }
        if (id !== undefined) await cluster.temporal.withDeadline(Date.now() + 3000, attempt).catch(() => {})
      }
    }
    await Promise.all([
      keepStriking(),
      keepResetting(),
      ...Array.from({ length: atOnce }, keepSubmitting),
      ...Array.from({ length: bookingsAtOnce }, keepBooking),
    ])
    await Promise.all([customer.settleAll(jobs), booker.settleAll(booked)])

    const followed = jobs.flatMap((job) => job.runs)
    for (const run of followed) run.after = await customer.lookBack(run)
    const deploys = await deployer.judge(followed)
    const violations = {
      ...violationsOf(world.ledger, jobs),
      ...imbalancesOf(world.supplier.ledger, booked),
      ...deploys.violations,
    }
    clean = Object.values(violations).every((count) => count === 0)
    const questions = followed
      .flatMap(({ after }) => after.approvals ?? [])
      .filter(({ kind }) => kind === 'outcome').length
    const odd = followed.filter(({ after, errors }) => after.run.status !== 'succeeded' || errors.length > 0)
    for (const { after, errors } of odd)
      report(JSON.stringify({ ...after.run, nodes: undefined, errors, last: after.events.slice(-4) }))
    for (const booking of booked) {
      const broken = Object.entries(imbalanceOf(entriesOf(world.supplier.ledger, booking), booking)).filter(
        ([, count]) => count > 0,
      )
      const { id, plan, after, errors } = booking
      if (broken.length > 0)
        report(JSON.stringify({ id, plan, status: after.run.status, error: after.run.error, errors, broken }))
    }
    if (!clean)
      writeFileSync(
        join(cluster.home, 'round.json'),
        JSON.stringify({ ledger: world.ledger, jobs, supplierLedger: world.supplier.ledger, booked }),
      )
    const forks = followed.length - jobs.length
    return {
      clean,
      runs: jobs.length,
      forks,
      effects: world.ledger.length,
      outcomeQuestions: questions,
      effectsAcrossDeploys: deploys.effects,
      bookings: summaryOf(world.supplier.ledger, booked),
      struck,
      violations,
    }
  } finally {
    await Promise.all([cluster.stop({ keepHome: !clean }), world.close()])
    if (!clean) report(`The logs and data are in ${cluster.home}`)
  }
}
