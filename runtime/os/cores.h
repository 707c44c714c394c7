/* How many cores a Linux control group allows. */
#ifndef TENON_RUNTIME_OS_CORES_H
#define TENON_RUNTIME_OS_CORES_H

/*
 * The tightest CPU quota, in cores rounded up, on the groups that the file `membership` lists and
 * their ancestors, in the hierarchy mounted at `root`. TN_MAX_THREADS if there is none.
 */
int tn_quota_cores(const char *membership, const char *root);

#endif
