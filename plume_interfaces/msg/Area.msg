# Where a search is to look, and where its robots must not go. Only x and y count.
std_msgs/Header header                # stamped like `first_sample` in the status of the search that it is for
geometry_msgs/Polygon polygon         # empty: all of the bounds
geometry_msgs/Polygon[] keep_out
