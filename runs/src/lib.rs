//! Contracts, policy, approvals, budgets and governed instructions.
