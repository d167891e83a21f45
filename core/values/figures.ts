// Money and shares for people to read.

/** In cents, or with three digits that count where cents are too coarse: $12.50, $0.0148, $0.01. */
export function formatUsd(amount: number): string {
  const digits = amount > 0 ? Math.min(20, Math.max(2, 2 - Math.floor(Math.log10(amount)))) : 2
  return amount.toLocaleString('en-US', { style: 'currency', currency: 'USD', maximumFractionDigits: digits })
}

/** Never rounds to all or nothing what is neither. */
export function percent(share: number): string {
  if (share > 0 && share < 0.005) return '<1%'
  return share < 1 && share >= 0.995 ? '>99%' : `${Math.round(share * 100)}%`
}
