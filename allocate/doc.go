// Package allocate decides which node takes which role, and proves it.
package allocate
