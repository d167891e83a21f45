// Sends requests to every route of the OpenAPI document, with given words wherever a request can hold text.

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
 */
export async function walkRoutes(client, words, wantsMethod, graph = 'job') {
  const document = await client.get('/openapi.json')
  const exchanges = []
  async function send(method, path, body) {
    const reply = await client.request(method.toUpperCase(), path, body)
    const exchange = { request: `${method} ${path} ${JSON.stringify(body) ?? ''}`, status: reply.status }
    exchanges.push({ ...exchange, reply: JSON.stringify([reply.body, reply.headers.get('content-disposition')]) })
    return reply.status
  }
  for (const [template, operations] of Object.entries(document.paths)) {
    for (const [method, operation] of Object.entries(operations).filter(([method]) => wantsMethod(method))) {
      const [body, ...others] = bodiesOf(document, operation, words)
      for (const path of pathsOf(template.replace('{graph}', graph), words)) {
        if ([403, 404].includes(await send(method, path, body)) && path !== template) continue
        for (const other of others) await send(method, path, other)
        for (const query of queriesOf(operation, words)) await send(method, path + query, body)
      }
    }
  }
  return exchanges
}
