import { defineConfig } from 'belay'

const books = new URL(process.env.BOOKS_URL ?? 'http://127.0.0.1:7791')

// The model `default` comes from BELAY_MODEL, with a provider's key or OPENAI_BASE_URL.
export default defineConfig({
  browser: {
    hosts: [books.host],
    privateAddresses: ['127.0.0.1'],
    // Books also deletes by GET, so all is held that is not known to read.
    changes: ['*'],
    reads: ['/', '/login', '/invoices', '/invoices?saved=1', '/invoices/new', '/suppliers'].map(
      (path) => books.origin + path,
    ),
    credentials: {
      books: {
        url: `${books.origin}/login`,
        fields: { user: 'clerk' },
        secrets: { password: process.env.BOOKS_PASSWORD ?? 'ledger-and-quill' },
      },
    },
  },
  policies: [
    {
      tool: 'browser_submit',
      if: `args.method != 'POST' || args.url != '${books.origin}/invoices'`,
      deny: 'Only new invoices may be sent to Books.',
    },
    {
      tool: 'browser_submit',
      gate: {
        title: 'Enter invoice ${{ args.fields.number }} for ${{ args.fields.currency }} ${{ args.fields.total }}',
      },
    },
  ],
  graphs: './graphs',
})
