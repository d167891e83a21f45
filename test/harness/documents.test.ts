// Real parser processes, on files that the tests make.

import { deflateSync } from 'node:zlib'
import { createCanvas, loadImage } from '@napi-rs/canvas'
import { zipSync } from 'fflate'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { documentTool, readableText } from '../../harness/builtin/document-tool.js'
import { MB, PARSER_LIMITS } from '../../harness/documents/limits.js'
import { Parsers } from '../../harness/documents/parsers.js'
import { kindOf, readDocument, renderPages } from '../../harness/documents/read.js'
import { toolFiles } from '../../harness/documents/tool-files.js'
import { makePdf, makeWord, scanPage, textAt, wordParagraph, wordRun } from '../support/documents.js'

const signal = new AbortController().signal
const textsOf = async (file) => (await readDocument(file)).pages.map(({ text }) => text)
const pdfText = async (content, more = {}) => (await textsOf(makePdf([{ content, ...more }])))[0]
const named = (name, bytes, type = 'application/octet-stream') => ({ name, type, bytes: Buffer.from(bytes) })
const PNG = createCanvas(30, 40).toBuffer('image/png')

describe('a PDF', () => {
  test('is read by page, also with a password for its owner alone', async () => {
    expect(await textsOf(makePdf(['One\nand a half', '', 'Three'], { password: '' }))).toEqual([
      'One\nand a half',
      '',
      'Three',
    ])
  })

  test.each([0, 90])(
    'keeps a value under its heading, in a table written by columns and turned by %i°',
    async (turn) => {
      const columns = [
        ['Item', 'Rent', 'Refund'],
        ['Debit', '900.00', ''],
        ['Credit', '', '40.00'],
      ]
      const cells = columns.flatMap((cells, x) => cells.map((text, y) => textAt(50 + 80 * x, 60 + 14 * y, text)))
      const [head, rent, refund] = (await pdfText(cells.join(''), { entries: `/Rotate ${turn}` })).split('\n')
      expect([head, rent, refund].map((line) => line.split(/ +/))).toEqual([
        ['Item', 'Debit', 'Credit'],
        ['Rent', '900.00'],
        ['Refund', '40.00'],
      ])
      expect([rent.indexOf('900'), refund.indexOf('40')]).toEqual([head.indexOf('Debit'), head.indexOf('Credit')])
    },
  )

  test('has its columns of running text read one after the other', async () => {
    const lines = Array.from({ length: 15 }, (_, index) => `These are the words of line ${index + 10}`)
    const body = lines.map((line, index) => textAt(50 + 170 * Math.floor(index / 5), 100 + 12 * (index % 5), line))
    const text = await pdfText([textAt(50, 60, 'Title', 20), ...body, textAt(50, 800, 'Foot')].join(''))
    expect(text.split(/\n+/)).toEqual(['Title', ...lines, 'Foot'])
  })

  test('gives ligatures, Japanese, raised and overprinted text as they read', async () => {
    const japanese = 'BT /Japanese 10 Tf 50 768 Td <90bf8b818f91> Tj ET\n'
    const raised = textAt(50, 88, '100') + textAt(66.7, 84.5, '2', 7)
    const bold = textAt(50, 102, 'Total') + textAt(50.3, 102, 'Total')
    expect(await pdfText(textAt(50, 60, '\x01nal ba\x02e, 5 \xb5g') + japanese + raised + bold)).toBe(
      'final baffle, 5 µg\n請求書\n100^2\nTotal',
    )
  })

  test('has its filled-in fields beside their labels, and runs no script', async () => {
    const field = (y, entries) => `/Subtype /Widget /Rect [120 ${838 - y} 300 ${852 - y}] ${entries}`
    const box = '/FT /Btn /AP << /N << /Yes 3 0 R /Off 3 0 R >> >>'
    const annotations = [
      field(60, '/FT /Tx /T (f1) /TU (Name) /V (Zo\\353) /AA << /C << /S /JavaScript /JS (event.value = "x") >> >>'),
      field(74, `${box} /T (Paid) /V /Yes /AS /Yes`),
      field(88, `${box} /T (Urgent) /V /Off /AS /Off`),
      field(102, '/FT /Ch /T (Land) /Opt [[(de) (Germany)]] /V (de)'),
      field(116, '/FT /Tx /T (Hidden) /V (no) /F 2'),
      '/Subtype /FreeText /Rect [120 722 300 736] /Contents (Typed on)',
    ]
    const text = await pdfText(textAt(50, 60, 'Customer') + textAt(50, 74, 'Status'), { annotations })
    expect(text.split('\n').map((line) => line.trim().replace(/ +/g, ' '))).toEqual([
      'Customer [Name: Zoë]',
      'Status [Paid: ☒]',
      '[Urgent: ☐]',
      '[Land: Germany]',
      '[Note: Typed on]',
    ])
  })

  test('has its scans marked, with a stamp or recognised text too', async () => {
    const prose = Array.from({ length: 30 }, (_, line) =>
      textAt(50, 60 + 12 * line, 'Enough words to fill a page.'),
    ).join('')
    const pages = {
      plain: [scanPage(), true],
      stamped: [scanPage('RECEIVED 3 May'), true],
      recognised: [{ content: `${scanPage().content} 3 Tr ${prose}` }, true],
      recognisedBehind: [{ content: prose + scanPage().content }, true],
      strips: [
        {
          content:
            Array.from({ length: 20 }, (_, y) => `q 595 0 0 42 0 ${42 * y} cm /Scan Do Q `).join('') +
            textAt(9, 9, 'Fax'),
        },
        true,
      ],
      outlines: [{ content: '50 50 m 60 70 70 70 80 50 c f' }, true],
      letterhead: [{ content: scanPage().content + prose }, false],
      logo: [{ content: `q 100 0 0 50 400 780 cm /Scan Do Q ${textAt(50, 60, 'Short')}` }, false],
      ruled: [{ content: `q 500 0 0 700 40 40 cm 0 0 1 1 re S Q ${textAt(50, 60, 'Short')}` }, false],
      blank: ['', false],
    }
    const read = await readDocument(makePdf(Object.values(pages).map(([page]) => page)))
    expect(Object.keys(pages).map((name, index) => [name, read.pages[index].scanned])).toEqual(
      Object.entries(pages).map(([name, [, scanned]]) => [name, scanned]),
    )
    expect(read.pages[1].text).toBe('RECEIVED 3 May')
    expect(read.pages[6].text).toMatch(/\[Picture\]$/)
  })

  test('has its pages rendered, unless a picture is too large', async () => {
    const [page] = await renderPages(makePdf(['Text', scanPage()]), [2])
    expect(page).toMatchObject({ name: 'document-page-2.jpg', type: 'image/jpeg' })
    const image = await loadImage(page.bytes)
    expect([image.width, image.height]).toEqual([1272, 1800])
    const sample = createCanvas(1, 4).getContext('2d')
    sample.drawImage(image, 0, 0, 1, 4)
    expect([0, 3].map((y) => sample.getImageData(0, y, 1, 1).data[0] > 127)).toEqual([false, true])

    await expect(renderPages(makePdf(['Text']), [2])).rejects.toThrow('document.pdf has no page 2.')
    await expect(renderPages(makePdf([scanPage()], { scanPixels: 30_000 }), [1])).rejects.toThrow(/million pixels/)
  })
})

describe('a Word file', () => {
  const cell = (text, properties = '') => `<w:tc><w:tcPr>${properties}</w:tcPr>${wordParagraph(text)}</w:tc>`

  test('has its tables, headers, notes and fields, by page', async () => {
    const rows = [
      cell('Item', '<w:gridSpan w:val="2"/>') + cell('Sum'),
      cell('May', '<w:vMerge w:val="restart"/>') + cell('a|b') + cell('1'),
      cell('', '<w:vMerge/>') + cell('') + cell('2'),
      `<w:trPr><w:gridBefore w:val="2"/></w:trPr>${cell('3')}`,
    ]
    const first = `<w:p>${wordRun('Dear ')}<w:fldSimple w:instr="MERGEFIELD name">${wordRun('山田 & <Co>')}</w:fldSimple>
      <w:r><w:footnoteReference w:id="2"/></w:r></w:p><w:tbl>${rows.map((row) => `<w:tr>${row}</w:tr>`).join('')}</w:tbl>`
    const second = `<w:p><w:r><w:lastRenderedPageBreak/><w:t xml:space="preserve">Pay in </w:t></w:r>
      <w:del><w:r><w:delText>30</w:delText></w:r></w:del><w:ins>${wordRun('14')}</w:ins>
      <w:r><w:rPr><w:vanish/></w:rPr><w:t>hidden</w:t></w:r><w:r><w:commentReference w:id="0"/></w:r></w:p>
      <w:p><w:r><w:lastRenderedPageBreak/><w:t>Last</w:t></w:r></w:p>`
    const parts = {
      header: wordParagraph('Acme'),
      footer: wordParagraph('IBAN DE02'),
      footnotes: `<w:footnote w:id="2">${wordParagraph('The buyer.')}</w:footnote>`,
      comments: `<w:comment w:id="0" w:initials="JK">${wordParagraph('Too short?')}</w:comment>`,
    }
    expect(await textsOf(makeWord([first, second], { parts }))).toEqual([
      '[Header]\nAcme\n[End of header]\nDear 山田 & <Co>[^1]\n\n| Item |  | Sum |\n| May | a\\|b | 1 |\n| May |  | 2 |\n|  |  | 3 |\n\n[^1] The buyer.',
      'Pay in 14[Comment:JK1]\n\n[Comment:JK1] Too short?',
      'Last\n[Footer]\nIBAN DE02\n[End of footer]',
    ])
  })

  test('has its clauses numbered as Word shows them', async () => {
    const levels = [
      ['decimal', '%1.'],
      ['decimal', '%1.%2'],
      ['lowerRoman', '(%3)'],
    ].map(
      ([format, text], level) =>
        `<w:lvl w:ilvl="${level}"><w:start w:val="1"/><w:numFmt w:val="${format}"/><w:lvlText w:val="${text}"/></w:lvl>`,
    )
    const list = (id, more = '') => `<w:num w:numId="${id}"><w:abstractNumId w:val="0"/>${more}</w:num>`
    const restart = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride>'
    const at = (level, id = 1) => `<w:numPr><w:ilvl w:val="${level}"/><w:numId w:val="${id}"/></w:numPr>`
    const parts = {
      numbering: `<w:abstractNum w:abstractNumId="0">${levels.join('')}</w:abstractNum>${list(1)}${list(2, restart)}`,
      styles: `<w:style w:type="paragraph" w:styleId="Clause"><w:pPr>${at(0)}</w:pPr></w:style>`,
    }
    const body = [at(0), at(1), at(2), at(2), '<w:pStyle w:val="Clause"/>', at(1), at(0, 2), at(0, 2)].map(
      (properties) => `<w:p><w:pPr>${properties}</w:pPr>${wordRun('x')}</w:p>`,
    )
    const [text] = await textsOf(makeWord([body.join('')], { parts }))
    expect(text.replaceAll(' x', '').split('\n')).toEqual(['1.', '1.1', '(i)', '(ii)', '2.', '2.1', '7.', '8.'])
  })

  test('has a pasted scan marked, and only that rendered', async () => {
    const scan = `<w:p><w:r><w:drawing><wp:inline><wp:extent cx="6000000" cy="8000000"/><a:blip r:embed="image"/></wp:inline></w:drawing></w:r></w:p>`
    const file = makeWord(['Cover', scan], { image: PNG })
    expect((await readDocument(file)).pages).toEqual([
      { text: 'Cover', scanned: false },
      { text: '', scanned: true },
    ])
    expect(await loadImage((await renderPages(file, [2]))[0].bytes)).toMatchObject({ width: 1350, height: 1800 })
    await expect(renderPages(file, [1])).rejects.toThrow('page 1 is no scan')
  })

  test('that began as a .doc has its scans marked too, and no picture goes unmentioned', async () => {
    const picture = (style) =>
      `<w:p><w:r><w:pict><v:shape xmlns:v="urn:schemas-microsoft-com:vml" style="${style}"><v:imagedata r:id="image"/></v:shape></w:pict></w:r></w:p>`
    const file = makeWord([picture('width:451.5pt;height:9in'), picture('width:90pt;height:40pt')], { image: PNG })
    expect((await readDocument(file)).pages).toEqual([
      { text: '', scanned: true },
      { text: '[Picture]', scanned: false },
    ])
  })
})

test('the content says what kind a file is', async () => {
  const [pdf, word] = [makePdf(['Text']).bytes, makeWord(['Text']).bytes]
  const utf16 = named('a.txt', Buffer.from('\uFEFFé', 'utf16le'))
  const files = [
    named('a.png', pdf, 'image/png'),
    named('a.pdf', word, 'application/pdf'),
    named('a.pdf', PNG, 'application/pdf'),
    named('a.md', 'A PDF starts with %PDF-1.7'),
    utf16,
    named('a.zip', zipSync({ 'a.docx': word }, { level: 0 })),
  ]
  expect(files.map(kindOf)).toEqual(['pdf', 'word', 'image', 'text', 'text', 'other'])
  expect([...(await textsOf(utf16)), await readableText(utf16, '', signal)]).toEqual(['é', 'é'])
})

const { bytes: whole } = makePdf(['Text'])
const compound = (name) => Buffer.concat([Buffer.from('d0cf11e0a1b11ae1', 'hex'), Buffer.from(name, 'utf16le')])
test.each([
  ['a.pdf is empty', 'empty', () => named('a.pdf', '')],
  ['protected by a password', 'encrypted', () => makePdf(['Text'], { password: 'secret' })],
  ['a.docx is protected', 'encrypted', () => named('a.docx', compound('EncryptedPackage'))],
  ['old .doc', 'unsupported', () => named('a.doc', compound('WordDocument'))],
  ['not a PDF, a Word file', 'unsupported', () => named('a.bin', [0, 1])],
  ['Save it as UTF-8', 'unsupported', () => named('a.csv', Buffer.from('Müller;5', 'latin1'))],
  ['Save it as CSV', 'unsupported', () => named('a.xlsx', zipSync({ 'xl/workbook.xml': whole }))],
  ['XFA form', 'unsupported', () => makePdf(['Please wait'], { catalog: '/AcroForm << /XFA [(a) 3 0 R] >>' })],
  ['labelled as a PDF', 'broken', () => named('a.pdf', '<html>Sign in</html>', 'application/pdf')],
  ['holds no Word document', 'broken', () => named('a.docx', zipSync({ 'a.txt': whole }))],
  ['end is missing', 'broken', () => named('cut.pdf', whole.subarray(0, -200))],
  ['revised.pdf is broken', 'broken', () => named('revised.pdf', `${whole}9 0 obj\n<< /V (new`)],
  ['part of page 2', 'broken', () => makePdf(['Text', { content: 'not deflated', filter: '/FlateDecode' }])],
  ['cut.docx is broken', 'broken', () => named('cut.docx', makeWord(['Text']).bytes.subarray(0, 400))],
  ['XML is not valid', 'broken', () => makeWord(['<w:p><w:r></w:p>'])],
  ['larger than 50 MB', 'too_large', () => ({ name: 'a.pdf', bytes: new Uint8Array(50 * MB + 1) })],
  ['has 501 pages', 'too_large', () => makePdf(Array(501).fill(''))],
  ['unpacks to more than', 'too_large', () => makeWord([' '.repeat(21 * MB)])],
])('a file is refused: %s', async (words, reason, make) => {
  const message = expect.stringContaining(words)
  await expect(readDocument(make())).rejects.toMatchObject({
    name: 'UnreadableFile',
    retryable: false,
    reason,
    message,
  })
})

test.concurrent.for([
  ['takes more than 0.05 s', { processorMs: 50 }],
  ['needs more than 256 MB', { memoryBytes: 256 * MB }],
])('a parser is ended when a file %s', async ([words, limits], { expect }) => {
  // Each two bytes stand for 128 spaces, so this unpacks to 1 GB.
  const content = deflateSync(Buffer.alloc(16 * MB, '8120', 'hex'))
  const { bytes } = makePdf([{ content, filter: '[/FlateDecode /RunLengthDecode]' }])
  const answer = await new Parsers({ ...PARSER_LIMITS, ...limits }).run({ kind: 'pdf', bytes })
  expect(answer).toEqual({ reason: 'too_large', problem: expect.stringContaining(words) })
})

test('a caller that gives up leaves the others their answer, which is then remembered', async () => {
  const file = makePdf(['Shared'])
  const [given, wanted] = [readDocument(file, { signal: AbortSignal.abort(new Error('Stop')) }), readDocument(file)]
  await expect(given).rejects.toThrow('Stop')
  ;(await wanted).pages.pop()
  const jobs = vi.spyOn(Parsers.prototype, 'run')
  onTestFinished(() => jobs.mockRestore())
  expect(await textsOf({ ...file, name: 'other.pdf' })).toEqual(['Shared'])
  expect(jobs).not.toHaveBeenCalled()
})

describe('tools', () => {
  const filesWith = (file) =>
    toolFiles(
      { get: async (id) => (id === 'a' ? file : undefined), put: async ({ name, type }) => ({ name, type }) },
      signal,
    )

  test('read_document gives a range, or a part and where to go on', async () => {
    const file = makeWord(['a', 'b', 'c'].map((letter) => letter.repeat(20_000)))
    const read = async (args) => {
      const { pages, nextPage } = await documentTool(() => false).run(
        { id: 'a', ...args },
        { files: filesWith(file), signal },
      )
      return [pages.map(({ page, text }) => page + text[0]).join(), nextPage]
    }
    expect(await read({})).toEqual(['1a,2b', 3])
    expect(await read({ firstPage: 3 })).toEqual(['3c', null])
    expect(await read({ lastPage: 99 })).toEqual(['1a,2b,3c', null])
    await expect(read({ firstPage: 4 })).rejects.toThrow('has no page 4. Its last page is 3.')
  })

  test('a scan never passes for text', async () => {
    const mixed = makePdf(['Text', scanPage('Stamp')])
    await expect(filesWith(mixed).text({ id: 'a' })).rejects.toMatchObject({ reason: 'scanned', retryable: false })
    expect(await readableText(mixed, 'Look.', signal)).toMatch(/\[Page 2 of 2 is a scan.*Look\.\]\nStamp/)
    await expect(readableText(makePdf([scanPage('Stamp'), '']), 'Look.', signal)).rejects.toThrow('is a scan. Look.')
  })

  test('context.files makes harmless files, and names what is wrong with a call', async () => {
    const files = filesWith()
    const typeOf = async (type, name = 'a') => (await files.put({ name, type, text: '<svg/>' })).type
    for (const type of ['Text/HTML; charset=utf-8', 'image/svg+xml', 'text/xml', 'text/javascript', 'a\r\nb: c'])
      expect(await typeOf(type)).toBe('text/plain')
    expect([await typeOf('text/calendar'), await typeOf(undefined, 'a.CSV')]).toEqual(['text/calendar', 'text/csv'])
    await expect(files.put({ name: 'a', bytes: 'text' })).rejects.toThrow('either `text`')
    await expect(files.put({ name: 'a', bytes: new Uint8Array(50 * MB + 1) })).rejects.toThrow('larger than 50 MB')
    await expect(files.get(undefined)).rejects.toThrow("takes a file's id")
    await expect(files.get('b')).rejects.toMatchObject({ retryable: false, message: 'No uploaded file has the id b.' })
  })
})
