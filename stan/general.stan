// Every learning model:
//
//   logit P(correct) = theta[person] + design[row] * effect - item_residual[item]
//                      + design[row, random] * deviation[person]
//
// `design` has a column for each effect: -1 for the intercept, -W for the difficulties, and V for
// the practice effects. The models of Lozano, Embretson and Revuelta (2025) have no intercept and
// no item residuals. The other programs are faster for what they cover, and have this posterior.
data {
  int<lower=1> N;                               // people
  int<lower=1> J;                               // items
  int<lower=1> P;                               // effects
  int<lower=1> R;                               // rows of the design: the items of every form
  matrix[R, P] design;
  int<lower=1> n_responses;                     // observed responses only
  array[n_responses] int<lower=1, upper=N> person;
  array[n_responses] int<lower=1, upper=J> item;
  array[n_responses] int<lower=1, upper=R> design_row;
  array[n_responses] int<lower=0, upper=1> correct;
  int<lower=0, upper=P> K;                      // effects that vary by person
  array[K] int<lower=1, upper=P> random;        // which ones
  int<lower=0> X;                               // external measures
  matrix[X, N] measures;                        // the person parameters are regressed on them
  int<lower=0, upper=J> E;                      // J with item residuals, else 0
  real<lower=0> fixed_ability_sd;               // 0 to estimate it
  vector<lower=0>[P + (K + 1) * X] prior_sd;    // of the effects, then of the slopes on measures
  real<lower=0> prior_sd_scale;
  real<lower=0> prior_residual_scale;
  real<lower=0> prior_lkj;
  int<lower=0, upper=1> keep_log_lik;
  // A rough posterior, which changes the sampler's coordinates and not the model. Identity
  // matrices for the root and the rotation, and zeros for the rest, give the plain coordinates.
  vector[P + (K + 1) * X] effect_centre;
  matrix[P + (K + 1) * X, P + (K + 1) * X] effect_root;
  matrix[P + (K + 1) * X, E] effect_follow;
  matrix[J, E] item_rotation;                   // orthogonal
  vector[E] item_score;
  vector<lower=0>[E] item_information;
}
parameters {
  vector[P + (K + 1) * X] effect_raw;
  vector[E] item_raw;
  vector<lower=0>[E > 0] residual_sd;
  vector<lower=0>[fixed_ability_sd == 0] free_ability_sd;
  vector<lower=0>[K] sigma;
  cholesky_factor_corr[K] L;
  vector[N] theta;
  matrix[K, N] z;                               // standardised deviations from the mean weights
}
transformed parameters {
  real tau = sum(residual_sd);
  vector[E] item_precision = 1 + square(tau) * item_information;
  vector[E] item_z = (tau * item_score + item_raw .* sqrt(item_precision)) ./ item_precision;
  vector[J] item_residual = item_rotation * (tau * item_z);
  vector[P + (K + 1) * X] effect = effect_centre + effect_root * effect_raw + effect_follow * (tau * item_z);
}
model {
  effect ~ normal(0, prior_sd);
  residual_sd ~ normal(0, prior_residual_scale);
  // item_residual ~ normal(0, tau), and the Jacobian of its coordinates.
  target += -0.5 * dot_self(item_z) - 0.5 * sum(log(item_precision));
  free_ability_sd ~ cauchy(0, prior_sd_scale);
  matrix[K + 1, N] predicted = to_matrix(tail(effect, (K + 1) * X), K + 1, X) * measures;
  theta ~ normal(predicted[1]', fixed_ability_sd + sum(free_ability_sd));
  vector[n_responses] logits = theta[person] + (design * effect[1:P])[design_row] - item_residual[item];
  if (K > 0) {
    sigma ~ cauchy(0, prior_sd_scale);
    L ~ lkj_corr_cholesky(prior_lkj);
    to_vector(z) ~ std_normal();
    matrix[N, K] deviation = (predicted[2:] + diag_pre_multiply(sigma, L) * z)';
    logits += rows_dot_product(design[design_row, random], deviation[person]);
  }
  correct ~ bernoulli_logit(logits);
}
generated quantities {
  matrix[K, K] Omega = L * L';
  matrix[K + 1, N] own;                         // theta, then each weight minus its mean
  vector[keep_log_lik ? n_responses : 0] log_lik;
  own = to_matrix(tail(effect, (K + 1) * X), K + 1, X) * measures;
  own[1] = theta';
  if (K > 0) {
    own[2:] += diag_pre_multiply(sigma, L) * z;
  }
  if (keep_log_lik) {
    vector[R] easiness = design * effect[1:P];
    for (n in 1:n_responses) {
      real personal = append_col(1, design[design_row[n], random]) * own[:, person[n]];
      log_lik[n] = bernoulli_logit_lpmf(correct[n] | personal + easiness[design_row[n]] - item_residual[item[n]]);
    }
  }
}
