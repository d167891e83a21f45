// A mail server for trying the example: it prints each message and delivers nothing.

import { SMTPServer } from 'smtp-server'

const server = new SMTPServer({
  disabledCommands: ['AUTH', 'STARTTLS'],
  onData(message, _session, accept) {
    message.on('end', () => accept()).pipe(process.stdout, { end: false })
  },
})

server.listen(Number(process.argv[2] ?? 2525), '127.0.0.1', () => {
  console.log(`Listening at smtp://127.0.0.1:${server.server.address().port}`)
})
