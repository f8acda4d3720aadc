// LLTM and OSLM, with ability integrated out on a grid.
//
// Given the item easinesses, a person's likelihood depends on ability only through the sum score.
// So people fall into cells (same form, same items answered, same score), with one integral a cell.
data {
  int<lower=1> J;                       // items
  int<lower=1> P;                       // effects
  int<lower=1> F;                       // forms
  array[F] matrix[J, P] design;         // (-W, V) of each form
  vector[P] design_total;               // design rows summed over all correct responses
  int<lower=1> C;                       // cells, sorted by form
  array[F + 1] int<lower=1> first_cell; // where each form's cells start, then C + 1
  matrix[C, J] answered;                // 1 where the cell's people answered the item
  vector[C] score;
  vector[C] n_people;
  int<lower=1> Q;
  row_vector[Q] node;                   // equally spaced values of ability / its SD
  real<lower=0> fixed_ability_sd;       // 0 to estimate it
  vector<lower=0>[P] prior_sd;
  real<lower=0> prior_sd_scale;
  // A rough posterior, which changes the sampler's coordinates and not the model.
  vector[P] effect_centre;
  matrix[P, P] effect_root;
  vector<lower=0>[fixed_ability_sd == 0] scale_unit;
}
transformed data {
  row_vector[Q] log_weight = -0.5 * square(node) - log_sum_exp(-0.5 * square(node));
}
parameters {
  vector[P] effect_raw;
  vector[fixed_ability_sd == 0] scale_raw;
}
transformed parameters {
  vector[P] effect = effect_centre + effect_root * effect_raw;
  vector[fixed_ability_sd == 0] scale = scale_unit .* scale_raw;  // the SD is its absolute value
}
model {
  row_vector[Q] theta = (fixed_ability_sd == 0 ? scale[1] : fixed_ability_sd) * node;
  effect ~ normal(0, prior_sd);
  scale ~ cauchy(0, prior_sd_scale);
  target += dot_product(design_total, effect);
  for (f in 1:F) {
    int first = first_cell[f];
    int last = first_cell[f + 1] - 1;
    matrix[J, Q] normaliser = log1p_exp(rep_matrix(design[f] * effect, Q) + rep_matrix(theta, J));
    matrix[last - first + 1, Q] log_joint = score[first:last] * theta - answered[first:last] * normaliser;
    for (c in first:last) {
      target += n_people[c] * log_sum_exp(log_joint[c - first + 1] + log_weight);
    }
  }
}
