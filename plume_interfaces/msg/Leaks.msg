# All that a search knows of leaks. Latched, and sent with each estimate.
std_msgs/Header header
string status               # searching, found, uncertain or no_gas
Leak[] leaks                # the best known first; empty without gas
float64 cleared_share       # of the area's floor, where another leak is ruled out; NaN until the search has settled
bool unexplained_gas        # some gas seems to come from a leak that is not listed
Candidate[] likeliest       # for each leak, its likeliest candidate; the name is empty if it has none, or is somewhere else
