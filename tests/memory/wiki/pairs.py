"""Model-labelled pairs of sentences. The first is on a page "Billing", the second on "Search"."""


def _pairs(lines):
    return [tuple(line.replace("\\n", "\n").split(" | ")) for line in lines.strip().splitlines()]


CLASHING = _pairs(r"""
The gateway retries twice. | The [[Gateway]] retries 3 times.
Sessions expire after 30 minutes. | Sessions expire after 2 hours.
Orders are stored in Postgres. | Orders are stored in MySQL.
The cache is shared between workers. | The cache isn't shared between workers.
Use npm for installs. | Use pnpm, not npm.
Always squash commits. | Never squash commits.
The gateway timeout is 30 seconds. | The gateway timeout is 60 seconds.
The gateway timeout is 30s. | The timeout of the gateway is 1 min.
The API uses JWT tokens. | The API does not use JWT tokens.
The API rate limit is 100 requests per minute. | The API rate limit is 500 requests per minute.
The session timeout is 15 minutes. | The session timeout is 45 minutes.
Redis listens on port 6379. | Redis listens on port 6380.
The auth service runs on port 8080. | The auth service runs on port 9090.
Billing uses Postgres. | Billing uses MySQL.
We deploy on Fridays. | We never deploy on Fridays.
Deploys happen on Tuesday. | Deploys happen on Thursday.
Backups run daily. | Backups run weekly.
Audit logging is enabled. | Audit logging is disabled.
The **upload limit** is 5 MB. | The upload limit is 1 GB.
- Refunds take 5 days. | 1. Refunds take ten days.
Refunds need approval. | Refunds don't need approval.
Guests can check out. | Guests cannot check out.
The checkout supports PayPal. | The checkout does not support PayPal.
`MAX_RETRIES` is 3. | `MAX_RETRIES` is 5.
MAX_UPLOAD_MB = 10 | MAX_UPLOAD_MB = 25
The payments team owns the ledger. | The payments team does not own the ledger.
Production runs on AWS. | Production runs on GCP.
The cluster is in eu-west-1. | The cluster is in eu-west-2.
The default branch is main. | The default branch is master.
The ledger is owned by [[Payments]]. | The ledger is owned by [[Platform]].
The importer is written in Go. | The importer is written in Rust.
Passwords are hashed with bcrypt. | Passwords are hashed with argon2.
Tokens expire after 15 minutes. See [[Auth]]. | Tokens expire after 24 hours, see [[Auth]].
Tokens are valid for 1 hour (see [[Auth]]). | Tokens are valid for 8 hours.
The queue holds 1,000 jobs. | Note: the queue holds 5,000 jobs.
The worker pool has 4 threads, and it restarts nightly. | The worker pool has 16 threads.
Invoices are immutable. | Invoices are mutable.
The VAT rate is 19%. | The VAT rate is 21%.
The project requires Python 3.11. | The project requires Python 3.12.
The webhook is idempotent. | The webhook is no longer idempotent.
Logs are kept for 30 days. | Logs are retained for 90 days.
Passwords must have at least 8 characters. | Passwords must have at least 12 characters.
Do not cache user data. | Always cache user data.
The gateway\nretries 3 times. | The gateway retries 5 times because the bank is slow.
Messages are delivered at least once. | Messages are delivered at most once.
""")
AGREEING = _pairs(r"""
The timeout is 5 seconds. | The timeout is 30 seconds.
Listens on port 8080. | Listens on port 9090.
It keeps 3 copies. | It keeps 5 copies.
Tokens last 60 minutes. | Tokens last 1 hour.
Python 3.11 is supported. | Python 3.12 is supported.
The upload limit was 5 MB. | The upload limit is 9 MB.
See [[Queue 1]] for details. | See [[Queue 2]] for details.
```\nThe pool size is 4.\n``` | The pool size is 8.
Use tabs. | Use spaces.
The read timeout is 5 seconds. | The write timeout is 30 seconds.
Staging has 2 replicas. | Production has 6 replicas.
The service uses Postgres. | The service uses MySQL.
This service runs on AWS. | This service runs on GCP.
Port: 8080 | Port: 9090
Status: enabled | Status: disabled
Step 1 installs the agent. | Step 2 installs the agent.
The disk holds 1 GB. | The disk holds 1000 MB.
The quota is 1,000 calls. | The quota is 1000 calls.
The ratio stays at 1.5. | The ratio stays at 1.50.
The driver supports Postgres. | The driver supports MySQL.
If the bank is down, the gateway retries twice. | The gateway retries 3 times.
Does the gateway retry twice? | The gateway retries 3 times.
> The gateway retries twice. | The gateway retries 3 times.
~~The gateway retries twice.~~ | The gateway retries 3 times.
The gateway does not retry 5 times. | The gateway retries 3 times.
Orders are not stored in MySQL. | Orders are stored in Postgres.
Tracing is not disabled. | Tracing is enabled.
The cart calls the ledger. | The ledger does not call the cart.
Checkout depends on [[Gateway]]. | Checkout depends on [[Ledger]].
Alice is on call in week 12. | Alice is on call in week 14.
The team shipped 4 features. | The team shipped 7 features.
Returns 404 for unknown ids. | Returns 400 for unknown ids.
Run 3 workers. | Run 8 workers.
Fixed in version 1.2. | Fixed in version 1.4.
Updated on 2025-03-01. | Updated on 2025-03-02.
Owned by [[Payments]]. | Owned by [[Platform]].
The free plan allows 3 users. | The team plan allows 30 users.
In staging, the cache holds 10 items. | In production, the cache holds 500 items.
Never use npm. | Use pnpm, not npm.
- [ ] Backups run daily. | Backups run weekly.
The gateway will retry 5 times. | The gateway retries 3 times.
Exports take at least 5 minutes. | Exports take at most 10 minutes.
The meeting is on Tuesday. | The meeting is on Thursday.
The handler returns 200 on success. | The handler returns 201 on success.
This is covered in chapter 3. | This is covered in chapter 4.
""")
# Of those that clash.
MISSED = _pairs("""
Deploys happen on Tuesday. | Deploys happen on Thursday.
Messages are delivered at least once. | Messages are delivered at most once.
""")
