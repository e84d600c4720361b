# Any table. data.path names it; the columns are found unaided where that is not ambiguous.
path: ???
