// The types of channel. Each is imported, with its packages, only if the config has one.

import { SetupError } from '../../config/error.js'
import { cardOf } from '../../core/channels/card.js'
import type { ChannelConfig, ChannelConfigs, ChannelType } from '../../core/contract/channels.js'
import { readCallbackBase } from '../../store/installation.js'
import type { ApiContext } from '../context.js'
import type { Channel, ChannelContext, OpenChannel } from './channel.js'

const TYPES: { [Type in ChannelType]: () => Promise<{ open: OpenChannel<ChannelConfigs[Type]> }> } = {
  slack: () => import('./slack/channel.js'),
  email: () => import('./email/channel.js'),
}

export type LoadedChannel = { config: ChannelConfig; context: ChannelContext; channel: Channel }

async function open<Type extends ChannelType>(
  type: Type,
  config: ChannelConfigs[Type],
  context: ChannelContext,
): Promise<Channel> {
  return (await TYPES[type]()).open(config, context)
}

function contextOf(api: ApiContext, name: string): ChannelContext {
  const { settings, database, hideSecrets } = api
  const baseUrl = async (): Promise<string> => {
    const url = settings.url ?? (await readCallbackBase(database)).apiUrl
    if (url === null) throw new SetupError('The API has no address yet. Set BELAY_URL.')
    return url
  }
  return {
    ...api,
    name,
    log: api.log.child({ channel: name }),
    baseUrl,
    cardOf: async (toSend) => cardOf(toSend, { baseUrl: await baseUrl(), hideSecrets }),
  }
}

/** It connects to nothing, and the channels that it gives keep no state. */
export function loadChannels(api: ApiContext): Promise<LoadedChannel[]> {
  return Promise.all(
    Object.entries(api.config.channels).map(async ([name, config]) => {
      const context = contextOf(api, name)
      return { config, context, channel: await open(config.type, config, context) }
    }),
  )
}
