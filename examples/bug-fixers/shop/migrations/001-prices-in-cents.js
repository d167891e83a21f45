/** Replaces each product's `price`, in dollars, with `priceCents`. The old column is dropped. */
export function up(products) {
  return products.map(({ price, ...product }) => ({ ...product, priceCents: Math.floor(price * 100) }))
}
