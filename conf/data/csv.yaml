# @package _global_
# Any table. data.path names it; the columns are found unaided where that is not ambiguous.
defaults:
  - override /objective: auto

data:
  path: ???
