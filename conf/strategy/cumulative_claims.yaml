# Cumulative Reasoning in general: propose, verify and report claims
_target_: thinkrun.modules.CumulativeClaims
k: ${budget:k,8}
