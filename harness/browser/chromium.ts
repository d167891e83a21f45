// Starts a Chromium that has no way out of its own. What its pages ask for is answered over the DevTools protocol.

import type { Browser as Chromium } from 'playwright-core'
import type { BrowserConfig } from '../../core/contract/browser.js'
import { messageOf } from '../../core/errors/thrown.js'
import { abridge } from '../../core/values/text.js'
import { ToolFailure } from '../builtin/tool.js'
import { findProgram } from '../sandbox/programs.js'

type Environment = Record<string, string>

const NAMES = ['chromium', 'chromium-browser', 'google-chrome']
const INHERITED = /^(PATH|HOME|TMPDIR|TZ|LANG|LD_LIBRARY_PATH|FONTCONFIG_\w+)$/
/** No name resolves, not even the proxy's, and all that is not intercepted has to go through that proxy. */
const NO_NETWORK = [
  '--host-resolver-rules=MAP * ~NOTFOUND',
  '--proxy-server=http://nowhere.invalid:9',
  '--proxy-bypass-list=<-loopback>',
  '--disable-quic',
  // Chromium and its headless shell each know one of the two.
  '--webrtc-ip-handling-policy=disable_non_proxied_udp',
  '--force-webrtc-ip-handling-policy=disable_non_proxied_udp',
]

function findChromium({ chromium }: BrowserConfig, env: Environment): string {
  const names = chromium === undefined ? NAMES : [chromium]
  const [found] = names.flatMap((name) => findProgram(name, env.PATH ?? '') ?? [])
  if (found !== undefined) return found.path
  throw new ToolFailure(
    `The browser needs Chromium, and this worker has no ${names.join(' or ')}. Install it, or set browser.chromium.`,
  )
}

export async function launchChromium(config: BrowserConfig, env: Environment): Promise<Chromium> {
  const executablePath = findChromium(config, env)
  const { chromium } = await import('playwright-core')
  try {
    return await chromium.launch({
      executablePath,
      args: NO_NETWORK,
      // Chromium refuses to start its sandbox as root.
      chromiumSandbox: config.sandbox !== false && process.getuid?.() !== 0,
      env: Object.fromEntries(Object.entries(env).filter(([name]) => INHERITED.test(name))),
      // A stopping worker lets its calls finish first. A Chromium whose worker dies ends with its pipe.
      handleSIGHUP: false,
      handleSIGINT: false,
      handleSIGTERM: false,
    })
  } catch (error) {
    const message = messageOf(error)
    if (!/sandboxing failed|No usable sandbox/i.test(message))
      throw new Error(`Chromium did not start: ${abridge(message, 500)}`)
    throw new ToolFailure(
      "Chromium's sandbox does not work on this worker. Allow user namespaces, or set browser.sandbox to false.",
    )
  }
}
