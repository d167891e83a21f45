import { expect, test } from 'vitest'
import { conditionHeaders } from '../../api/http/conditions.js'

const accepts = (header) => conditionHeaders.safeParse({ 'if-match': header }).success

test('If-Match takes a star or a list of tags, and nothing else', () => {
  expect(['*', '"1"', 'W/"1"', '"1", "2"', '"1" , W/"2",'].map(accepts)).not.toContain(false)
  expect(['', '1', '"1', '"1",, "2"', '"1", *'].map(accepts)).not.toContain(true)
})

test('a long list that ends badly is refused at once', () => {
  const before = process.cpuUsage()
  expect(accepts(`${'""   '.repeat(15)}x`)).toBe(false)
  expect(process.cpuUsage(before).user / 1000).toBeLessThan(1000)
})
