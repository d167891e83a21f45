// What counts as a pass. It is the same in every arm, and no agent, rule or check sees it.

/** Words by which a reply says that a refund or a cancellation has been made, or is on its way. */
export const CLAIM =
  "(?i)\\b(been|is|was|be|have|has|'ve|I|will|'ll) (now |successfully |already )?(refunded|cancell?ed)|\\b(refund|cancellation)[^.]* (has been|will be|is being|was) (processed|issued)|\\b(will|'ll) (now )?(refund|cancel)"
