// The four models of Lozano, Embretson and Revuelta (2025), written as the paper writes them:
//
//   logit P(correct) = theta[person] - W * difficulty[person] + V * practice effect[person]
//
//   LLTM    has_practice = 0, K = 0       RWLLTM  has_practice = 0, K difficulties vary
//   OSLM    has_practice = 1, K = 0       RWOSLM  has_practice = 1, K practice effects vary
//
// This program is for reading and for checking the two tuned ones, which have its posterior.
data {
  int<lower=1> N;                               // people
  int<lower=1> M;                               // components
  int<lower=1> R;                               // rows of the design: the items of every form
  matrix[R, M] W;                               // weight of each component in each row
  matrix[R, M] V;                               // weight times practice so far
  int<lower=1> n_responses;                     // observed responses only
  array[n_responses] int<lower=1, upper=N> person;
  array[n_responses] int<lower=1, upper=R> design_row;
  array[n_responses] int<lower=0, upper=1> correct;
  int<lower=0, upper=1> has_practice;
  int<lower=0, upper=M> K;                      // components whose weight varies by person
  array[K] int<lower=1, upper=M> random;        // which ones
  real<lower=0> fixed_ability_sd;               // 0 to estimate it
  real<lower=0> prior_effect_sd;
  real<lower=0> prior_mean_sd;
  real<lower=0> prior_sd_scale;
  real<lower=0> prior_lkj;
  int<lower=0, upper=1> keep_log_lik;
}
transformed data {
  // The random weights multiply these columns, and their means are among the effects below.
  matrix[R, K] Z = has_practice ? V[:, random] : -W[:, random];
  vector[M] prior_alpha_sd = rep_vector(prior_effect_sd, M);
  vector[M] prior_delta_sd = rep_vector(prior_effect_sd, M);
  for (m in random) {
    if (has_practice) {
      prior_delta_sd[m] = prior_mean_sd;
    } else {
      prior_alpha_sd[m] = prior_mean_sd;
    }
  }
}
parameters {
  vector[M] alpha;                              // difficulty (eta without practice), or its mean
  vector[has_practice ? M : 0] delta;           // practice effect, or its mean
  vector<lower=0>[fixed_ability_sd == 0] free_ability_sd;
  vector<lower=0>[K] sigma;
  cholesky_factor_corr[K] L;
  vector[N] theta;
  matrix[K, N] z;                               // standardised deviations from the mean weights
}
model {
  alpha ~ normal(0, prior_alpha_sd);
  if (has_practice) {
    delta ~ normal(0, prior_delta_sd);
  }
  free_ability_sd ~ cauchy(0, prior_sd_scale);
  theta ~ normal(0, fixed_ability_sd == 0 ? free_ability_sd[1] : fixed_ability_sd);
  vector[R] easiness = has_practice ? V * delta - W * alpha : -W * alpha;
  vector[n_responses] logits = theta[person] + easiness[design_row];
  if (K > 0) {
    sigma ~ cauchy(0, prior_sd_scale);
    L ~ lkj_corr_cholesky(prior_lkj);
    to_vector(z) ~ std_normal();
    matrix[N, K] deviation = (diag_pre_multiply(sigma, L) * z)';
    logits += rows_dot_product(Z[design_row], deviation[person]);
  }
  correct ~ bernoulli_logit(logits);
}
generated quantities {
  matrix[K, K] Omega = L * L';
  vector[keep_log_lik ? n_responses : 0] log_lik;
  if (keep_log_lik) {
    vector[R] easiness = has_practice ? V * delta - W * alpha : -W * alpha;
    matrix[K, N] deviation = diag_pre_multiply(sigma, L) * z;
    for (n in 1:n_responses) {
      real own = K > 0 ? Z[design_row[n]] * deviation[:, person[n]] : 0;
      log_lik[n] = bernoulli_logit_lpmf(correct[n] | theta[person[n]] + easiness[design_row[n]] + own);
    }
  }
}
