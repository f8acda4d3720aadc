// The RWOSLM written directly: non-centred, and vectorised over each person's items.
data {
  int n_people;
  int n_items;
  int n_components;
  array[n_people, n_items] int correct;
  matrix[n_items, n_components] W;
  matrix[n_items, n_components] V;
}
parameters {
  vector[n_components] alpha;
  vector[n_components] delta;  // the mean practice effects
  vector<lower=0>[n_components] sigma;
  cholesky_factor_corr[n_components] correlation_root;
  vector[n_people] ability;
  matrix[n_components, n_people] standardised;
}
model {
  alpha ~ normal(0, 10);
  delta ~ std_normal();
  sigma ~ cauchy(0, 5);
  correlation_root ~ lkj_corr_cholesky(2);
  ability ~ std_normal();
  to_vector(standardised) ~ std_normal();
  vector[n_items] initial_easiness = -W * alpha;
  matrix[n_components, n_people] own_delta
    = diag_pre_multiply(sigma, correlation_root) * standardised + rep_matrix(delta, n_people);
  for (person in 1:n_people) {
    correct[person] ~ bernoulli_logit(ability[person] + initial_easiness + V * own_delta[:, person]);
  }
}
