import { setTimeout as delay } from 'node:timers/promises'
import { apiClient } from '../../test/support/api-client.js'
import { quantile, report, round, spread, timed } from '../figures.js'
import { alternate, runTo } from './runs.js'

const GRAPH = { name: 'tickets', nodes: { reply: { type: 'value', value: 1 } } }
const ROWS_AT_ONCE = 10_000

/** Words of a vocabulary of 5,000, the first of which are in nearly every text. It names `n`, to differ by run. */
const prose = (words) =>
  `(select string_agg(translate(left(md5(floor(exp(random() * ln(5000)))::text), 3 + i % 6), '0123456789', 'ilnorstumh'), ' ')
    from generate_series(1, ${words} + n - n) as i)`

// Every tenth run has failed. The oldest fifth speak of an outage. Half are one tenant's, and one in 2,000 another's.
const SEED = `insert into runs (id, origin, graph, version, program, caller, idempotency_scope, tenant, owner, submitter, budget,
    admitted, summarised_attempt, state, input, output, error, metadata, created_at, ended_at)
  select copy.id, copy.id, graph, version, program, caller, '', copy.tenant, 'tenant:' || copy.tenant, submitter, budget, true, 1,
    case when n % 10 = 0 then 'failed' when n % 5000 = 1 then 'cancelled' else 'succeeded' end,
    json_build_object('order', 'ORD-' || 1000000 + n * 7, 'email', 'person' || n % 20011 || '@example.com', 'text', concat_ws(' ',
      'Please refund my order.', ${prose(60)}, case when n <= $4 / 5 then 'during the outage' end, case when n % 997 = 0 then '我要退款' end)),
    case when n % 10 <> 0 then json_build_object('reply', ${prose(60)}) end,
    case when n % 10 = 0 then json_build_object('code', 'tool_failed', 'layer', 'harness', 'node', 'reply', 'message',
      (array['No stock for ', 'The card was declined for ', 'No address on '])[n % 3 + 1] || 'ORD-' || 1000000 + n * 7) end,
    json_build_object('customer', 'customer-' || n % 3001, 'channel', 'mail'), at, at
  from runs, generate_series($2::int, $3::int) as n, lateral (
    select md5(n::text)::uuid::text as id, now() - ($4 - n) * interval '1 minute' as at,
      case when n % 2 = 0 then 'large' when n % 2000 = 1 then 'small' else 'tenant' || n % 199 end as tenant
  ) as copy where runs.id = $1`

async function seed({ sql }, id, size) {
  for (let first = 1; first <= size; first += ROWS_AT_ONCE)
    await sql(SEED, [id, first, Math.min(size, first + ROWS_AT_ONCE - 1), size])
  while ((await sql('select from run_search_backlog limit 1')).length > 0) await delay(250)
}

export async function search(stack, { size, repeats }) {
  const [belay, servers] = [await stack.belay(), await stack.servers()]
  const { id } = await runTo(belay, await belay.upload(GRAPH), 'succeeded')
  report('Belay, seconds to store and index them', round((await timed(() => seed(servers, id, size))) / 1000))
  const [{ bytes, oldest }] = await servers.sql(
    `select pg_total_relation_size('run_search') as bytes, md5('1') as oldest`,
  )
  report('Belay, KB of index for each run', round(bytes / size / 1000))

  const minutesAgo = (minutes) => new Date(Date.now() - minutes * 60_000).toISOString()
  const { url } = await belay.spawn('api', 'tenants.config.ts')
  const [operator, large, small] = ['operator', 'large', 'small'].map((key) => apiClient(url, key))
  const searches = {
    'a word in every run': [{ q: 'refund' }],
    'a word in the oldest fifth': [{ q: 'outage' }],
    'a word in none': [{ q: 'zebra' }, operator, 0],
    // Nearly every run has each three letters of it, so the index rules out almost none.
    'a phrase in none, of words in most': [{ q: '"please reply"' }, operator, 0],
    'part of one order number': [{ q: '000049' }],
    'an e-mail address': [{ q: 'person17@example.com' }],
    'two Chinese characters': [{ q: '退款' }],
    'a sign in none': [{ q: '%' }, operator, 0],
    'the start of the oldest id': [{ q: oldest.slice(0, 8) }],
    'rare metadata': [{ 'metadata.customer': 'customer-17' }],
    'common metadata': [{ 'metadata.channel': 'mail' }],
    'an error': [{ q: '"card was declined"' }],
    'the oldest dates': [{ to: minutesAgo(size * 0.99) }],
    'a common word at any date': [{ q: 'refund', from: minutesAgo(2 * size) }],
    'a common word and a rare status': [{ q: 'refund', status: 'cancelled' }],
    'trials, of which there are none': [{ purpose: 'trial' }, operator, 0],
    'the newest runs, as a small tenant': [{}, small],
    'a common word, as a large tenant': [{ q: 'refund' }, large],
    'a rare word, as a large tenant': [{ q: 'person18@example.com' }, large],
    'that phrase, as a large tenant': [{ q: '"please reply"' }, large, 0],
    'a common word, as a small tenant': [{ q: 'refund' }, small],
  }
  const ask = (path, client, least) => () =>
    timed(async () => {
      const { data, incomplete } = await client.get(path)
      if (incomplete || Math.min(data.length, 1) !== least) throw new Error(`${path} found ${data.length} runs.`)
    })
  const ways = Object.entries(searches).map(([name, [query, client = operator, least = 1]]) => [
    name,
    ask(`/v1/runs?${new URLSearchParams(query)}`, client, least),
  ])
  const samples = await alternate(Object.fromEntries(ways), 4 * repeats)
  for (const [name, each] of Object.entries(samples)) report(`Belay, ms to find ${name}`, spread(each))
  report('Belay, ms for all of those, 99th percentile', round(quantile(Object.values(samples).flat(), 0.99)))
  const groupings = { 'the failed tenth': '', 'those with a common word': '?q=refund' }
  const asked = Object.entries(groupings).map(([name, query]) => [name, ask(`/v1/failures${query}`, operator, 1)])
  for (const [name, each] of Object.entries(await alternate(Object.fromEntries(asked), 4 * repeats)))
    report(`Belay, ms to group ${name}`, spread(each))
}
