"""The machinery of a hierarchical fit: a mixed model whose likelihood is that of a learning rule.

`design` says what may shift the parameters, `quadrature` integrates over each animal's own values,
`marginal` is the likelihood that results, `searches` climbs it, and `inference` profiles it.
"""
