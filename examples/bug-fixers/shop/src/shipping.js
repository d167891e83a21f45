export const FREE_SHIPPING_FROM_CENTS = 5000

export function shippingCents(orderCents) {
  return orderCents >= FREE_SHIPPING_FROM_CENTS ? 0 : 495
}
