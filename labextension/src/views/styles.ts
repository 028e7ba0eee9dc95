// In this order, since each builds on the one before.
import './tokens.css';
import '../../style/colors.css';
import './controls.css';
