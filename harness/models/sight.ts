// What a model can be sent besides text.

import type { ModelConfig } from '../../core/contract/model.js'
import type { Vendor } from '../../core/models/vendor.js'
import { type Provider, providerOf } from './provider.js'

const TEXT_ONLY =
  /(^|\/)(gpt-3\.5|gpt-4(-0314|-0613|-32k|$)|o1-mini|o3-mini|gpt-oss|deepseek-(chat|reasoner|r1|v3)|amazon\.nova-micro)/i
const MOST_IMAGES: Partial<Record<Vendor, number>> = {
  openai: 100,
  anthropic: 100,
  'gcp.gemini': 100,
  'gcp.vertex_ai': 100,
  'azure.ai.openai': 50,
  mistral_ai: 8,
  groq: 5,
}
const MOST_IMAGES_ELSEWHERE = 20

export interface Sight {
  /** `withheld` if it can see, and images would show it the personal data that is kept from it. */
  images: 'yes' | 'no' | 'withheld'
  pdf: boolean
  /** In one request. A page of a PDF counts as one. */
  maxImages: number
}

/**
 * An unknown model is taken to see images, since a server says so if it cannot. It gets no PDF, which a gateway may drop
 * without a word.
 */
export function sightOf(model: ModelConfig): Sight {
  const provider = providerOf(model)
  const { accepts, redactPersonalData } = model
  const sees = accepts?.includes('image') ?? !TEXT_ONLY.test(model.model)
  return {
    images: !sees ? 'no' : redactPersonalData && accepts === undefined ? 'withheld' : 'yes',
    pdf: !redactPersonalData && (accepts?.includes('pdf') ?? (sees && readsPdf(provider, model.model))),
    maxImages: model.maxImages ?? (provider.vendor && MOST_IMAGES[provider.vendor]) ?? MOST_IMAGES_ELSEWHERE,
  }
}

/** Bedrock is not among them: unless citations are on, it reads a PDF's text and passes over its scans. */
function readsPdf({ vendor, api }: Provider, name: string): boolean {
  if (vendor === 'openai') return true
  if (vendor === 'azure.ai.openai') return api === 'responses'
  if (vendor === 'aws.bedrock' || api === 'chat' || api === 'responses') return false
  return (vendor !== undefined || api !== 'languageModel') && /claude|gemini/i.test(name)
}
