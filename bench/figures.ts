export function quantile(samples, q) {
  const sorted = samples.toSorted((a, b) => a - b)
  const place = (sorted.length - 1) * q
  return (sorted[Math.floor(place)] + sorted[Math.ceil(place)]) / 2
}

export const median = (samples) => quantile(samples, 0.5)
export const round = (value) => Number(value.toPrecision(3)).toLocaleString('en', { maximumFractionDigits: 3 })
export const spread = (samples) =>
  `${round(median(samples))} (${round(Math.min(...samples))} to ${round(Math.max(...samples))})`

export function report(label, figure) {
  console.log(`${label.padEnd(64)} ${figure}`)
}

export async function timed(work) {
  const startedAt = performance.now()
  await work()
  return performance.now() - startedAt
}

/** A clock that processes on one machine share. */
export const wallClock = () => performance.timeOrigin + performance.now()
