import { defineConfig } from 'belay'
import { ticket } from './graphs/ticket.js'
import { fileBug, listOrders, refund, searchHelp } from './tools.js'

// The model `default` comes from BELAY_MODEL, with OPENAI_API_KEY or OPENAI_BASE_URL.
export default defineConfig({ tools: [listOrders, refund, fileBug, searchHelp], graphs: [ticket] })
