// What a type of channel has to provide.

import type { ApprovalToSend, Recipient } from '../../core/channels/audience.js'
import type { Card } from '../../core/channels/card.js'
import type { JsonObject } from '../../core/values/json.js'
import type { Notice } from '../../store/channels.js'
import type { ApiContext, App } from '../context.js'

export interface ChannelContext extends ApiContext {
  /** The channel's name in the config. */
  name: string
  /** Where people reach the API. */
  baseUrl(): Promise<string>
  cardOf(toSend: ApprovalToSend): Promise<Card>
}

/** Whatever `tell` or `update` throws is tried again, unless it is a `Refused`. */
export interface Channel {
  /** All whom it can reach. Which of them hear of an approval is not up to the channel. */
  recipients: Recipient[]
  /** Its links are the only way to decide, and are opened on other machines. */
  needsPublicUrl?: boolean
  /** Asks for the recipient's attention, for the first time or again. Gives a receipt if the message can be updated. */
  tell(notice: Notice, recipient: Recipient, card: Card): Promise<JsonObject | null>
  /** Makes the message with this receipt show the card, or nothing of the approval if there is no card. */
  update?(notice: Notice, card: Card | undefined): Promise<void>
  /** Paths start at `/channels/<name>`. Bodies come as bytes. */
  routes?(app: App): void
  /** Keeps a connection open until `stopping` aborts. It never rejects. */
  listen?(stopping: AbortSignal): Promise<void>
}

export type OpenChannel<Config> = (config: Config, context: ChannelContext) => Channel

/** Trying again would not help. */
export class Refused extends Error {
  override readonly name = 'Refused'
}

/** The other side has said when to come back. */
export class TooSoon extends Error {
  override readonly name = 'TooSoon'

  constructor(readonly waitMs: number) {
    super(`It takes no more for ${waitMs} ms.`)
  }
}
