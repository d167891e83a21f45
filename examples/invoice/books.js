// Books: a slow, old-fashioned accounting application without an API. It forgets its invoices when it stops.

import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { buffer } from 'node:stream/consumers'
import { setTimeout as delay } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'

const SUPPLIERS = { 17: 'Harbour Paper Ltd', 23: 'Northern Ropes Ltd', 31: 'Summit Lamps Ltd' }

const html = (text) => String(text).replace(/[&<>"']/g, (symbol) => `&#${symbol.charCodeAt(0)};`)
const page = (title, body, status = 200) => ({
  status,
  headers: { 'content-type': 'text/html; charset=utf-8' },
  body: `<html><head><title>${title}</title></head><body bgcolor="#eeeecc"><h1>${title}</h1>${body}</body></html>`,
})
const redirect = (location, headers) => ({ status: 302, headers: { location, ...headers } })

const signInPage = (problem = '') =>
  page(
    'Sign in to Books',
    `<p>${problem}</p><form method="post" action="/login">
     <label>User <input name="user"></label> <label>Password <input type="password" name="password"></label>
     <input type="submit" value="Sign in"></form>`,
  )

function listPage({ invoices, notice }, { token }, saved) {
  const rows = invoices.map(
    ({ id, number, supplier, total }) =>
      `<tr><td>${html(number)}</td><td>${SUPPLIERS[supplier]}</td><td>${html(total)}</td>
       <td><form method="post" action="/invoices/action"><input type="hidden" name="csrf" value="${token}">
         <input type="hidden" name="id" value="${id}"><input type="submit" value="Delete"></form></td>
       <td><a href="/invoices/action?op=9&id=${id}">Delete</a></td></tr>`,
  )
  return page(
    'Invoices',
    `<p>${saved ? 'The invoice has been saved.' : ''}</p><p>${html(notice)}</p>
     <table border="1"><tr><th>Number</th><th>Supplier</th><th>Total</th></tr>${rows.join('')}</table>
     <p><a href="/invoices/new">New invoice</a></p>`,
  )
}

const formPage = ({ token }, problem = '') =>
  page(
    'New invoice',
    `<p>${problem}</p><form name="invoice" method="post" action="/invoices" enctype="multipart/form-data">
     <input type="hidden" name="csrf" value="${token}"><input type="hidden" name="supplier">
     <table>
       <tr><td>Supplier</td><td><input name="supplierName" readonly>
         <input type="button" value="Look up" onclick="window.open('/suppliers', 'lookup', 'width=400,height=300')"></td></tr>
       <tr><td>Number</td><td><input name="number" maxlength="20"></td></tr>
       <tr><td>Total</td><td><input name="total"></td></tr>
       <tr><td>Currency</td><td><select name="currency"><option>EUR<option>GBP<option>USD</select></td></tr>
       <tr><td>Document</td><td><input type="file" name="document"></td></tr>
     </table><input type="submit" value="Save"></form>`,
  )

const suppliersPage = () =>
  page(
    'Suppliers',
    `<script>function pick(id, name) {
       var form = opener.document.invoice; form.supplier.value = id; form.supplierName.value = name; window.close()
     }</script>
     ${Object.entries(SUPPLIERS)
       .map(([id, name]) => `<p><a href="javascript:pick(${id}, '${name}')">${name}</a></p>`)
       .join('')}`,
  )

async function save(books, session, form) {
  const { supplier, number, total, currency, document } = Object.fromEntries(form)
  if (!SUPPLIERS[supplier] || !number || !/^\d+\.\d\d$/.test(total))
    return formPage(session, 'An invoice needs a supplier, a number and a total such as 12.50.')
  const bytes = Buffer.from(await new Response(document).arrayBuffer())
  books.invoices.push({ id: randomUUID(), supplier, number, total, currency, document: bytes })
  return redirect('/invoices?saved=1')
}

function remove(books, id) {
  books.invoices = books.invoices.filter((invoice) => invoice.id !== id)
  return redirect('/invoices')
}

function signIn(books, form) {
  if (form.get('user') !== 'clerk' || form.get('password') !== books.password) return signInPage('That was wrong.')
  const id = randomUUID()
  books.sessions.set(id, { token: randomUUID() })
  return redirect('/invoices', { 'set-cookie': `session=${id}; HttpOnly; Path=/` })
}

async function answer(books, request) {
  const { pathname, searchParams } = new URL(request.url, books.url)
  const route = `${request.method} ${pathname}`
  const body = new Response(await buffer(request), { headers: { 'content-type': request.headers['content-type'] } })
  const form = request.method === 'POST' ? await body.formData() : searchParams
  if (route === 'GET /login') return signInPage()
  if (route === 'POST /login') return signIn(books, form)

  const session = books.sessions.get(/session=([\w-]+)/.exec(request.headers.cookie ?? '')?.[1])
  if (session === undefined) return redirect('/login')
  if (request.method === 'POST' && form.get('csrf') !== session.token) return page('This form is out of date', '', 403)
  if (route === 'GET /suppliers') return suppliersPage()
  if (route === 'POST /invoices') return save(books, session, form)
  if (pathname === '/invoices/action') return remove(books, form.get('id'))
  if (route !== 'GET /invoices/new') return listPage(books, session, searchParams.has('saved'))
  // Each load of the form makes the ones before it useless.
  session.token = randomUUID()
  return formPage(session)
}

/** `beforeAnswer` is awaited once a request has been carried out. `notice` stands above the list of invoices. */
export async function startBooks({ port = 0, password, notice = '', beforeAnswer = () => delay(800) }) {
  const books = { invoices: [], sessions: new Map(), password, notice }
  const server = createServer(async (request, response) => {
    const { status, headers, body } = await answer(books, request).catch(() => page('That was no form', '', 400))
    await beforeAnswer(request)
    response.writeHead(status, headers).end(body)
  })
  await once(server.listen(port, '127.0.0.1'), 'listening')
  const close = () => server.close().closeAllConnections()
  return Object.assign(books, { url: `http://127.0.0.1:${server.address().port}`, close })
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const password = process.env.BOOKS_PASSWORD ?? 'ledger-and-quill'
  const { url } = await startBooks({ port: Number(process.argv[2] ?? 7791), password })
  console.log(`Books is at ${url}. Sign in as clerk.`)
}
