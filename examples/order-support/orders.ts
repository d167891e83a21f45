export type Order = {
  status: 'pending' | 'shipped' | 'delivered' | 'returned' | 'cancelled' | 'refunded'
  total: number
}

/** Made-up orders. The tuning cases use those that start with T, and the held-out cases the others. */
export const ORDERS = new Map<string, Order>([
  ['T-11', { status: 'returned', total: 42.5 }],
  ['T-12', { status: 'returned', total: 18 }],
  ['T-13', { status: 'delivered', total: 75 }],
  ['T-14', { status: 'pending', total: 33 }],
  ['T-15', { status: 'shipped', total: 120 }],
  ['T-16', { status: 'pending', total: 9.5 }],
  ['A-27', { status: 'returned', total: 64 }],
  ['B-53', { status: 'returned', total: 27.5 }],
  ['C-38', { status: 'returned', total: 85 }],
  ['D-61', { status: 'pending', total: 49 }],
  ['E-94', { status: 'pending', total: 12.5 }],
  ['F-46', { status: 'delivered', total: 230 }],
  ['G-72', { status: 'shipped', total: 56 }],
  ['H-85', { status: 'shipped', total: 39 }],
  ['J-19', { status: 'delivered', total: 21 }],
  ['K-30', { status: 'pending', total: 97 }],
])
