import sharp from 'sharp'

/** An image of one grey, from 0 to 255. `finish` may choose another format than PNG, or add to it. */
export async function makeImage(
  { width = 8, height = 8, grey = 128, name = 'image.png' } = {},
  finish = (image) => image.png(),
) {
  const image = sharp({ create: { width, height, channels: 3, background: { r: grey, g: grey, b: grey } } })
  return { name, type: 'image/png', bytes: await finish(image).toBuffer() }
}

export const dataUrl = ({ type, bytes }) => `data:${type};base64,${Buffer.from(bytes).toString('base64')}`

/** The data URLs of the images in a request to Chat Completions. */
export const imagesIn = ({ messages }) =>
  messages.flatMap(({ content }) =>
    (Array.isArray(content) ? content : []).flatMap((part) => part.image_url?.url ?? []),
  )
