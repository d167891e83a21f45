// Writes a made-up invoice as a PDF: node make-invoice.js invoice.pdf

import { writeFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'

const LINES = [
  'Northern Ropes Ltd',
  'Invoice NR-2041',
  '',
  'Climbing rope, 60 m: GBP 189.90',
  'Twelve carabiners: GBP 101.40',
  'Delivery: GBP 12.10',
  '',
  'Total: GBP 303.40',
]

export function invoicePdf(lines = LINES) {
  const text = `BT /F1 12 Tf 72 770 Td 18 TL ${lines.map((line) => `(${line}) '`).join(' ')} ET`
  const objects = [
    '<< /Type /Catalog /Pages 2 0 R >>',
    '<< /Type /Pages /Kids [3 0 R] /Count 1 >>',
    '<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Contents 4 0 R /Resources << /Font << /F1 5 0 R >> >> >>',
    `<< /Length ${text.length} >>\nstream\n${text}\nendstream`,
    '<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>',
  ]
  let pdf = '%PDF-1.4\n'
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`
  for (const [index, object] of objects.entries()) {
    table += `${String(pdf.length).padStart(10, '0')} 00000 n \n`
    pdf += `${index + 1} 0 obj\n${object}\nendobj\n`
  }
  const trailer = `trailer\n<< /Size ${objects.length + 1} /Root 1 0 R >>\nstartxref\n${pdf.length}\n%%EOF\n`
  return Buffer.from(pdf + table + trailer)
}

if (process.argv[1] === fileURLToPath(import.meta.url)) writeFileSync(process.argv[2] ?? 'invoice.pdf', invoicePdf())
