import { graph, z } from 'belay'
import { charge, reserve, ship } from '../tools.js'

export const order = graph(
  'order',
  {
    description:
      'Reserves an item, charges for it and ships it. An order that fails or is cancelled is refunded and released.',
    input: z.object({ order: z.string().min(1), item: z.string().min(1), amount: z.number().positive() }),
    // Each tool says how it is undone, and the graph says when.
    undo: ['failure', 'cancel'],
  },
  (g) => {
    const { order, item, amount } = g.input
    const reserved = g.tool('reserve', reserve, { order, item })
    // A `gate` here would beat the config's `allow`, and have a person asked about small charges too.
    const charged = g.tool('charge', charge, { order, amount }, { needs: [reserved] })
    const shipped = g.tool('ship', ship, { order, reservation: reserved.id, charge: charged.id })
    return { charge: charged.id, parcel: shipped.parcel }
  },
)
