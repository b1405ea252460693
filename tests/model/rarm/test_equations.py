"""RARM against values worked out by hand from the paper's equations."""

import math

import pytest
import torch

from rarm.model.rarm.cells import CODEBOOK_SIZE, Codebook, Recogniser

# h = (4.9, 2.2) is nearest to (4, 0). The rest, (0.9, 2.2), is nearest to (0, 2). What is then
# left, (0.9, 0.2), is nearest to (1, 0). The three errors are (0.9, 2.2), (0.9, 0.2), (-0.1, 0.2).
H = [[4.9, 2.2]]
SQUARED_ERROR = (0.81 + 4.84 + 0.81 + 0.04 + 0.01 + 0.04) / 6


def set_codes(codebook):
    codebook.e.data[:] = 100
    codebook.e.data[:3] = torch.tensor([[1.0, 0], [0, 2], [4, 0]])
    return codebook.eval()


def test_three_residual_codes():
    z, codes, loss = set_codes(Codebook(2))(torch.tensor(H))
    assert codes.tolist() == [[2, 1, 0]]
    assert z.tolist() == [pytest.approx([4, 0, 0, 2, 1, 0], abs=1e-6)]
    assert loss.item() == pytest.approx(1.25 * SQUARED_ERROR)


def test_the_stop_gradients_of_equation_13():
    codebook, h = set_codes(Codebook(2)), torch.tensor(H, requires_grad=True)
    codebook(h)[2].backward()
    assert codebook.e.grad[2].tolist() == pytest.approx([-2 * 0.9 / 6, -2 * 2.2 / 6])
    assert h.grad[0].tolist() == pytest.approx([0.25 * 2 * 1.7 / 6, 0.25 * 2 * 2.6 / 6])


def test_the_classifiers_gradient_passes_straight_through_the_codes():
    h = torch.tensor(H, requires_grad=True)
    set_codes(Codebook(2))(h)[0].sum().backward()
    assert h.grad.tolist() == [[3, 3]]


def test_the_whole_loss():
    recogniser = Recogniser(width=2, classes=2, vocabulary=4)
    set_codes(recogniser.codebook)
    for layer in recogniser.classifier, recogniser.bag_of_words:
        layer.weight.data.zero_()
        layer.bias.data.zero_()
    recogniser.classifier.weight.data[1, 4] = math.log(3)  # the third code's 1 makes the odds 1:3

    found = recogniser(torch.tensor(H))
    loss = recogniser.loss(found, classes=torch.tensor([1]), words=torch.tensor([[3, 1, 0]]))
    assert found.logits.softmax(1).tolist() == [pytest.approx([0.25, 0.75])]
    assert loss.item() == pytest.approx(
        -math.log(0.75) + 1.25 * SQUARED_ERROR + 0.02 * 2 * math.log(4)
    )


def test_a_collapsed_codebook_recovers_in_training():
    codebook, h = Codebook(2), torch.randn(1000, 2)
    codebook.e.data[1:] += 1000
    assert len(codebook(h)[1].unique()) == 1
    assert len(codebook(h)[1].unique()) > CODEBOOK_SIZE / 2
