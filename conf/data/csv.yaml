# @package _global_
# Any table. data.path names it; the columns are found unaided where that is not ambiguous.
defaults:
  - override /objective: mae  # real files have wild rows and wild series, which squares would obey

data:
  path: ???
