// Sends requests to every route of the OpenAPI document, with given words wherever a request can hold text.

const READS_AT_ONCE = 6

function exampleOf(document, given, word, whole, depth = 0) {
  const schema = given.$ref ? document.components.schemas[given.$ref.split('/').at(-1)] : given
  const inner = (each) => exampleOf(document, each, word, whole, depth + 1)
  const [first] = schema.anyOf ?? schema.oneOf ?? []
  if (first) return inner(first)
  if (schema.enum) return schema.enum[0]
  if (schema.type === 'array') return [inner(schema.items ?? {})]
  if (schema.type === 'boolean') return false
  if (schema.type === 'number' || schema.type === 'integer') return 1
  if (schema.type !== 'object') return word
  const wanted = Object.entries(schema.properties ?? {}).filter(
    ([name, { type }]) => schema.required?.includes(name) || (whole && depth < 4 && type === 'string'),
  )
  return Object.fromEntries(wanted.map(([name, each]) => [name, inner(each)]))
}

function pathsOf(template, words) {
  if (!/\{\w+\}/.test(template)) return [template]
  return words.flatMap((word) => pathsOf(template.replace(/\{\w+\}/, encodeURIComponent(word)), words))
}

/** Gives the template with each of the ids that are listed for its collection, or else as it is. */
function withIds(template, idsIn) {
  const ids = idsIn[/^\/v1\/(\w+)\/\{id\}/.exec(template)?.[1]]
  return ids?.map((id) => template.replace('{id}', id)) ?? [template]
}

function bodiesOf(document, { requestBody }, words) {
  const schema = Object.values(requestBody?.content ?? {})[0]?.schema
  if (schema === undefined) return [undefined]
  const all = words.flatMap((word) => [false, true].map((whole) => exampleOf(document, schema, word, whole)))
  return [...new Map(all.map((body) => [JSON.stringify(body), body])).values()]
}

/** Each value that a query parameter lists, or else each word. */
function queriesOf({ parameters = [] }, words) {
  return parameters
    .filter((parameter) => parameter.in === 'query')
    .flatMap(({ name, schema }) =>
      (schema.enum ?? (schema.type === 'string' ? [...words, 'true'] : [])).map(
        (value) => `?${new URLSearchParams({ [name]: value })}`,
      ),
    )
}

/**
 * Gives each request with its reply. A path that the guard refuses is not tried with further queries or bodies.
 * Chat routes are tried with the one `graph`, as every pair of words would double the walk.
 * `idsIn` gives the only ids to try in some collections, such as `{ runs: [id] }`.
 */
export async function walkRoutes(client, words, wantsMethod, { graph = 'job', idsIn = {} } = {}) {
  const document = await client.get('/openapi.json')
  async function send(method, path, body) {
    const { status, headers, body: reply } = await client.request(method.toUpperCase(), path, body)
    const request = `${method} ${path} ${JSON.stringify(body) ?? ''}`
    return { request, status, reply: JSON.stringify([reply, headers.get('content-disposition')]) }
  }
  async function walk(template, method, operation) {
    const exchanges = []
    const [body, ...others] = bodiesOf(document, operation, words)
    for (const path of withIds(template.replace('{graph}', graph), idsIn).flatMap((each) => pathsOf(each, words))) {
      exchanges.push(await send(method, path, body))
      if ([403, 404].includes(exchanges.at(-1).status) && path !== template) continue
      for (const other of others) exchanges.push(await send(method, path, other))
      for (const query of queriesOf(operation, words)) exchanges.push(await send(method, path + query, body))
    }
    return exchanges
  }
  const routes = Object.entries(document.paths).flatMap(([template, operations]) =>
    Object.entries(operations)
      .filter(([method]) => wantsMethod(method))
      .map(([method, operation]) => [template, method, operation]),
  )
  // Requests cost less when several are under way, but only reads can go in any order.
  const atOnce = routes.every(([, method]) => method === 'get') ? READS_AT_ONCE : 1
  const [waiting, walked] = [routes.entries(), []]
  const work = async () => {
    for (const [index, route] of waiting) walked[index] = await walk(...route)
  }
  await Promise.all(Array.from({ length: atOnce }, work))
  return walked.flat()
}
