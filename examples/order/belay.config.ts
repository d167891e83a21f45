import { defineConfig } from 'belay'
import { order } from './graphs/order.js'
import { charge, refund, release, reserve, ship } from './tools.js'

export default defineConfig({
  tools: [reserve, release, charge, refund, ship],
  // These three are irreversible, so a person is asked about every call that no policy allows.
  policies: [
    { tool: 'charge', if: 'args.amount <= 100', allow: true },
    { tool: 'refund', allow: true },
    { tool: 'ship', allow: true },
  ],
  graphs: [order],
})
