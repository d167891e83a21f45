// Answers the statements that are beyond the translator. Each is known by its whole text, so that a change to the
// production statement stops the simulation until its answer here has been looked at.

const lineWith = (db, id) => db.table('transcripts').rows.find((row) => row.id === id)

function lineOf(db, { id, entry, whole, result_key }) {
  const result = whole ? db.table('journal').rows.find(({ key }) => key === result_key) : undefined
  return { id, entry: JSON.parse(entry), origin: result?.origin ?? null, value: JSON.parse(result?.value ?? null) }
}

function readContext(db, [head]) {
  const lines = []
  for (let id = head; id !== null; ) {
    const line = lineWith(db, id)
    lines.unshift(lineOf(db, line))
    id = line.cut ? null : line.parent
  }
  return lines
}

function readHeard(db, [head, most]) {
  const lines = []
  for (let id = head; id !== null && lines.length < most; id = lines[0].parent) {
    const row = lineWith(db, id)
    const { parent, run_id: runId, origin: saidIn } = row
    lines.unshift({ ...lineOf(db, row), parent, runId, saidIn })
  }
  return lines
}

function readLatestCalls(db, [origin, most]) {
  const isRelated = (run) => run.id === origin || (run.origin === origin && run.forked_from !== null)
  const runs = new Set(
    db
      .table('runs')
      .rows.filter(isRelated)
      .map(({ id }) => id),
  )
  const called = db.table('events').rows.filter(({ run_id, type }) => type === 'tool.called' && runs.has(run_id))
  const results = db.table('journal').rows
  return called
    .slice(-most)
    .reverse()
    .flatMap(({ call_key, data }) =>
      results
        .filter(({ key }) => key === call_key)
        .map(({ node_key }) => ({ nodeKey: node_key, data: JSON.parse(data) })),
    )
}

function readAncestors(db, [head, most]) {
  const lines = []
  for (let id = head; id !== null && lines.length < most; id = lines.at(-1).parent)
    lines.push({ id, parent: lineWith(db, id).parent })
  return lines
}

function readResults(db, [keys]) {
  return keys.flatMap((key) => {
    const [result, effect] = ['journal', 'effects'].map((name) => db.table(name).rows.find((row) => row.key === key))
    if (result === undefined) return []
    const [value, reply, args] = [result.value, result.reply, effect?.args].map((text) => JSON.parse(text ?? null))
    return { key, origin: result.origin, value, args, reply, at: Number(effect?.at ?? result.created_at) }
  })
}

const ANSWERS = [
  [
    `with recursive chain as (
       select id, parent, 1 as depth from transcripts where id = $1
       union all
       select earlier.id, earlier.parent, depth + 1 from chain,
         lateral (select id, parent from transcripts where id = chain.parent offset 0) as earlier where depth < $2
     ) select id, parent from chain order by depth`,
    readAncestors,
  ],
  [
    `select entry from unnest($1::text[]) with ordinality as wanted (wanted_id, place)
     join lateral (select entry from transcripts where id = wanted_id offset 0) as line on true order by place`,
    (db, [ids]) => ids.map((id) => ({ entry: JSON.parse(lineWith(db, id).entry) })),
  ],
  [
    `select result_key as key, result.origin, value, effect.args, reply,
       round(extract(epoch from coalesce(effect.at, created_at)) * 1000) as at
     from unnest($1::text[]) as wanted (result_key)
     join lateral (select origin, value, reply, created_at from journal where key = result_key offset 0) as result on true
     left join lateral (select args, at from effects where key = result_key offset 0) as effect on true`,
    readResults,
  ],
  [
    `select node_key as "nodeKey", data from runs, lateral (
       select seq, at, data, call_key from events where run_id = runs.id and type = 'tool.called' order by seq desc limit $2
     ) as called, lateral (select node_key from journal where key = call_key offset 0) as result
     where runs.id = $1 or runs.origin = $1 and forked_from is not null order by called.at desc, called.seq desc limit $2`,
    readLatestCalls,
  ],
  [
    `with recursive chain as (
       select *, 1 as depth from transcripts where id = $1
       union all
       select earlier.*, depth + 1 from chain, lateral (select * from transcripts where id = chain.parent offset 0)
         as earlier where depth < $2
     ) select id, entry, parent, run_id as "runId", chain.origin as "saidIn", result.origin, value from chain
     left join lateral (select origin, value from journal where whole and key = result_key offset 0) as result on true
     order by depth desc`,
    readHeard,
  ],
  [
    `with recursive chain as (
       select *, 0 as depth from transcripts where id = $1
       union all
       select earlier.*, depth + 1 from chain, lateral (select * from transcripts where id = chain.parent offset 0)
         as earlier where not chain.cut
     ) select id, entry, result.origin, value from chain
     left join lateral (select origin, value from journal where whole and key = result_key offset 0) as result on true
     order by depth desc`,
    readContext,
  ],
]

const squeeze = (text) => text.replace(/\s+/g, ' ').trim()

export function answerByHand(text) {
  return ANSWERS.find(([known]) => squeeze(known) === squeeze(text))?.[1]
}
