import { defineConfig } from 'belay'

const { RESEARCH_HOSTS } = process.env
if (!RESEARCH_HOSTS) throw new Error('Set RESEARCH_HOSTS to the hosts that agents may read, separated by commas.')

const hosts = RESEARCH_HOSTS.split(',').map((host) => host.trim())

// The model `default` comes from BELAY_MODEL, with OPENAI_API_KEY or OPENAI_BASE_URL.
export default defineConfig({
  fetch: {
    hosts,
    // Loopback is open only when it is listed, as it is for the made-up site.
    privateAddresses: hosts.some((host) => host.startsWith('127.0.0.1:')) ? ['127.0.0.1'] : [],
    maxBytes: 200_000,
  },
  graphs: './graphs',
})
