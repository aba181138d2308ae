"""The two-group item response model behind the latent test.

For a person of group h = -1/2 (reference) or +1/2 (focal) with background indices u, the logit of
scoring k or more on item j is

    (slope_j + slope_gap_j h) e + threshold_jk + shift_j h + direct_j . u

where e is the part of ability that group and background do not explain. No item is assumed fair:
a true gap in ability moves every `shift` in proportion to its slope, and bias is what departs from
that line. The distribution of e has its own skewness and kurtosis in each group, and binary items
get a lower asymptote if the data call for one.
"""
